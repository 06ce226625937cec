// Talking to the server. It keeps no games: each request carries the moves.

async function send(path, body, signal) {
  const options = body && { method: "POST", body: body instanceof Blob ? body : JSON.stringify(body) };
  const response = await fetch(`api/${path}`, { ...options, signal }).catch((error) => {
    throw signal?.aborted ? error : new Error("The server does not answer. Is azero serve still running?");
  });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

export async function ask(path, body, signal) {
  const answer = await (await send(path, body, signal)).json();
  signal?.throwIfAborted();
  return answer;
}

/** Yield each line of a streamed answer. Aborting `signal` stops the work on the server too. */
export async function* stream(path, body, signal) {
  const reader = (await send(path, body, signal)).body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let part = await reader.read(); !part.done; part = await reader.read()) {
    const lines = (rest + part.value).split("\n");
    rest = lines.pop();
    for (const line of lines) {
      signal.throwIfAborted();
      const update = JSON.parse(line);
      if (update.error) throw new Error(update.error);
      yield update;
    }
  }
  signal.throwIfAborted();
}
