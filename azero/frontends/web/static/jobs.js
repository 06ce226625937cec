// Work that takes time, and may fail. A job is an async generator, which yields whenever it has changed the state.
// One that fails is tried again, and its message stays until it works.

import { Refusal } from "./api.js";
import { changed, live } from "./state.js";

const [FIRST_RETRY, SLOWEST_RETRY] = [250, 3000]; // milliseconds

const jobs = new Map(); // by name

export async function pause(milliseconds, signal) {
  if (milliseconds > 0) await new Promise((resolve) => setTimeout(resolve, milliseconds));
  signal.throwIfAborted();
}

async function run(name, job, work) {
  const { signal } = job.controller;
  const worked = () => {
    live.problems.delete(name);
    changed();
  };
  for (let wait = FIRST_RETRY; !signal.aborted; wait = Math.min(2 * wait, SLOWEST_RETRY)) {
    try {
      for await (const _ of work(signal)) worked();
      job.done = true;
      return signal.aborted || worked();
    } catch (error) {
      if (signal.aborted) return;
      if (error instanceof TypeError) reportError(error); // a fault of the page's own
      job.done = job.once && error instanceof Refusal;
      if (job.done) live.notice = `${job.subject}: ${error.message}`;
      else live.problems.set(name, error.message);
      if (job.done) return worked();
      changed();
      await new Promise((resolve) => setTimeout(resolve, wait));
    }
  }
}

function start(name, fields, work) {
  jobs.get(name)?.controller.abort();
  const job = { ...fields, controller: new AbortController(), done: false };
  jobs.set(name, job);
  run(name, job, work);
}

export function cancel(name) {
  jobs.get(name)?.controller.abort();
  jobs.delete(name);
  live.problems.delete(name);
}

/** See that `work` is done once for each new `key`. A falsy key says that none is needed. */
export function need(name, key, work) {
  if (!key) cancel(name);
  else if (jobs.get(name)?.key !== key) start(name, { key, once: false }, work);
}

/** Do what the person asked for. A refusal is final, and is shown after its `subject`. */
export function attempt(name, subject, work) {
  live.notice = null;
  start(name, { once: true, subject }, work);
  changed();
}

export const working = (name) => jobs.get(name)?.done === false;
export const busy = () => [...jobs.keys()].some((name) => name !== "server" && working(name));
