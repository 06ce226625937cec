// What the tests add to the page before it starts.
() => {
  // While `sessionStorage.faults` lists a request by name, it is "lost", answered with a "500",
  // or "cut" after its first line. The last request of each name is kept in `asked`.
  const send = fetch;
  window.asked = {};
  window.fetch = async (url, options) => {
    const name = url.match(/api\/(\w+)/)[1];
    const fault = JSON.parse(sessionStorage.faults ?? "{}")[name];
    if (typeof options.body === "string") asked[name] = JSON.parse(options.body);
    if (fault === "lost") throw new TypeError("Failed to fetch");
    if (fault === "500") return new Response("Internal Server Error", { status: 500 });
    const response = await send(url, options);
    return fault ? new Response((await response.text()).replace(/(?<=\n)[^]*|.$/, "")) : response;
  };

  const failed = (error) => (sessionStorage.errors = [sessionStorage.errors, error, error?.stack].join(" "));
  addEventListener("error", ({ error }) => failed(error));
  addEventListener("unhandledrejection", ({ reason }) => failed(reason));

  // What is saved goes to `downloads`, as its name and text.
  const [addressOf, blobs] = [URL.createObjectURL, new Map()];
  URL.createObjectURL = (blob) => [...blobs.set(addressOf(blob), blob).keys()].at(-1);
  window.downloads = [];
  HTMLAnchorElement.prototype.click = async function () {
    downloads.push([this.download, await blobs.get(this.href).text()]);
  };

  // `sessionStorage.seen` has every line of moves that the page has listed, once somebody has played in its game.
  addEventListener("DOMContentLoaded", async () => {
    const list = document.getElementById("moves");
    if (!list) return;
    window.listed = () => [...list.children].map((move) => move.lastChild.data.replace(/\?+$/, ""));
    const { state } = await import(`${location.origin}/state.js`);
    const { blank } = await import(`${location.origin}/record.js`);
    new MutationObserver(() => {
      const seen = new Set(JSON.parse(sessionStorage.seen ?? "[]")).add(listed().join(" "));
      if (state.record.altered && !blank(state.record)) sessionStorage.seen = JSON.stringify([...seen]);
    }).observe(list, { childList: true });
  });
}
