// Talking to the server. It keeps no games: each request carries the moves.

const SILENCE = "The server does not answer. Is azero serve still running?";

/** The server understood, and said no. Any other error may pass. */
export class Refusal extends Error {}

/** What `promise` gives, with a broken connection put in words. */
async function heard(promise, signal) {
  try {
    return await promise;
  } catch {
    throw new Error(SILENCE);
  } finally {
    signal.throwIfAborted();
  }
}

async function send(path, body, signal) {
  const options = body && { method: "POST", body: body instanceof Blob ? body : JSON.stringify(body) };
  const response = await heard(fetch(`api/${path}`, { ...options, signal }), signal);
  if (response.status >= 500) throw new Error("The server failed. Its terminal says why.");
  if (!response.ok) throw new Refusal(await heard(response.text(), signal));
  return response;
}

export async function ask(path, body, signal) {
  return heard((await send(path, body, signal)).json(), signal);
}

/** Yield each line of a streamed answer. Aborting `signal` stops the work on the server too. */
export async function* stream(path, body, signal) {
  const reader = (await send(path, body, signal)).body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (;;) {
    const part = await heard(reader.read(), signal);
    if (part.done) throw new Error(SILENCE);
    const lines = (rest + part.value).split("\n");
    rest = lines.pop();
    for (const line of lines) {
      signal.throwIfAborted();
      const update = JSON.parse(line);
      if (update.error) throw new Refusal(update.error);
      if (update.done) return;
      yield update;
    }
  }
}
