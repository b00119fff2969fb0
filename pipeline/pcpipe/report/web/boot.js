// Starts the page. Its modules are stored deflated, since every run keeps a copy of them.

/** The bytes that `packing.deflated` was given. */
async function inflate(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length).map((_, i) => text.charCodeAt(i));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

(async () => {
  const report = JSON.parse(document.getElementById("report").textContent);
  const modules = JSON.parse(new TextDecoder().decode(await inflate(report.modules)));
  const imports = {};
  for (const [name, source] of Object.entries(modules)) {
    imports[name] =
      `data:text/javascript,${encodeURIComponent(`${source}\n//# sourceURL=${name}`)}`;
  }
  const map = document.createElement("script");
  map.type = "importmap";
  map.textContent = JSON.stringify({ imports });
  document.head.append(map);
  (await import("main.js")).start(report, inflate);
})();
