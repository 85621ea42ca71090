// Opens notes in Chromium at a phone's size, saves a picture of each screen, and prints what it
// measured as JSON. It reads its job from stdin; __main__.py shows the fields.
"use strict";
const fs = require("node:fs");
const path = require("node:path");
const esbuild = require("esbuild");
const puppeteer = require("puppeteer-core");

const PHONE = { width: 390, height: 844, deviceScaleFactor: 2, isMobile: true };
const MOST_SCREENS = 3;

// Dataview parses notes in a web worker and keeps them in IndexedDB. Here it does neither.
const STAND_INS = {
  "web-worker:./import-entry.ts": `
    import { runImport } from "data-import/web-worker/import-impl";
    import { Transferable } from "data-model/transferable";
    export default class {
      postMessage({ path, contents, stat, metadata }) {
        const result = Transferable.transferable(runImport(path, contents, stat, metadata));
        this.onmessage({ data: { path, result } });
      }
    }`,
  localforage: "export default { createInstance: () => ({ setItem: async () => {} }) };",
};

async function bundle(dataview) {
  const standIns = {
    name: "stand-ins",
    setup(build) {
      build.onResolve({ filter: /^(web-worker:|localforage$)/ }, (it) => ({ path: it.path, namespace: "stand-in" }));
      build.onLoad({ filter: /./, namespace: "stand-in" }, (it) => ({ contents: STAND_INS[it.path], resolveDir: __dirname }));
    },
  };
  const built = await esbuild.build({
    entryPoints: [path.join(__dirname, "page.js")],
    bundle: true,
    write: false,
    alias: { obsidian: path.join(__dirname, "obsidian.js") },
    nodePaths: [path.join(dataview, "src"), process.env.NODE_PATH],
    jsxFactory: "h",
    plugins: [standIns],
    logLevel: "error",
  });
  return built.outputFiles[0].text;
}

function readNotes(vault) {
  const names = fs.readdirSync(vault, { recursive: true }).filter((name) => /^[^.].*\.md$/.test(name));
  return Object.fromEntries(names.map((name) => [name, fs.readFileSync(path.join(vault, name), "utf8")]));
}

async function main(job) {
  const browser = await puppeteer.launch({
    executablePath: job.browser,
    pipe: true,
    protocolTimeout: 600_000,
    // The pages need no network, so no name resolves. Chromium's sandbox does not run as root.
    args: ["--host-resolver-rules=MAP * ~NOTFOUND", ...(process.getuid() ? [] : ["--no-sandbox"])],
  });
  try {
    const page = await browser.newPage();
    page.on("pageerror", (error) => {
      console.error(error);
      browser.close(); // or the view that failed would be waited for until the time limit
    });
    await page.setViewport(PHONE);
    await page.setContent('<!doctype html><meta name="viewport" content="width=device-width"><header></header><main></main><footer></footer>');
    await page.addStyleTag({ path: path.join(__dirname, "phone.css") });
    await page.addStyleTag({ path: path.join(job.dataview, "styles.css") });
    await page.addStyleTag({ content: job.snippet });
    await page.addScriptTag({ path: require.resolve("mermaid/dist/mermaid.min.js") });
    await page.addScriptTag({ content: await bundle(job.dataview) });
    await page.evaluate((notes) => openVault(notes), readNotes(job.vault));
    fs.mkdirSync(job.output, { recursive: true });
    const measured = {};
    for (const [name, note] of Object.entries(job.notes)) {
      measured[name] = await page.evaluate((each) => openNote(each), note);
      for (let screen = 0; screen < Math.min(measured[name].screens, MOST_SCREENS); screen++) {
        await page.evaluate((each) => showScreen(each), screen);
        await page.screenshot({ path: path.join(job.output, `${name}-${screen + 1}.png`) });
      }
    }
    console.log(JSON.stringify(measured));
  } finally {
    await browser.close();
  }
}

main(JSON.parse(fs.readFileSync(0, "utf8")));
