// Calls the demo's own server, which holds the plugin.

/** @param {string} path @param {object} body */
async function post(path, body) {
  const response = await fetch(`speaker/${path}`, {
    method: "POST",
    headers: { Authorization: `Bearer ${location.hash.slice(1)}` },
    body: JSON.stringify(body),
  }).catch((cause) => {
    throw new Error("The demo has stopped. Run it again, and open the new link.", { cause });
  });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

/** @template T @param {string} path @param {object} [body] @returns {Promise<T>} */
export async function call(path, body = {}) {
  return (await post(path, body)).json();
}

/** Passes on the count of the plugin's notifications as it grows, until the stream ends. @param {(count: number) => void} onNotice */
export async function listen(onNotice) {
  const { body } = await post("notices", {});
  const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = ""; ; ) {
    const chunk = await reader?.read().catch(() => undefined);
    if (!chunk || chunk.done) return;
    const lines = (rest + chunk.value).split("\n");
    rest = lines.pop() ?? "";
    for (const line of lines) onNotice(Number(line));
  }
}
