// An editor made of VS Code's own test client, started as the manifest says.
import { readFileSync } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { env } from "node:process";
import { DebugClient } from "@vscode/debugadapter-testsupport";

export const root = env.CLSCOPE_ROOT;
export const manifest = JSON.parse(readFileSync(join(root, "editors/vscode/package.json"), "utf8")).contributes.debuggers[0];
export const source = (file) => join(root, "testdata/debug", file);
export const program = (name) => join(env.CLSCOPE_DEBUGGEES, name);

export function line(file, mark) {
  const index = readFileSync(source(file), "utf8").split("\n").findIndex((text) => text.endsWith(`// @${mark}`));
  if (index < 0) throw new Error(`${file} has no mark ${mark}`);
  return index + 1;
}

export class Editor extends DebugClient {
  printed = { stdout: "", console: "", important: "" };
  changes = [];
  folder = "";
  /** @type {any} */
  last;

  constructor() {
    super(manifest.runtime, manifest.runtimeArgs[0], manifest.type);
    this.defaultTimeout = 30000;
    this.on("output", ({ body }) => (this.printed[body.category] += body.output));
    this.on("breakpoint", ({ body }) => this.changes.push(body.breakpoint));
  }

  static async open(test, capabilities = {}) {
    const editor = new Editor();
    editor.folder = await mkdtemp(join(tmpdir(), "editor "));
    await editor.start();
    test.after(async () => {
      await editor.stop();
      await rm(editor.folder, { recursive: true });
    });
    await Promise.all([editor.waitForEvent("initialized"), editor.ask("initialize", { adapterID: manifest.type, ...capabilities })]);
    return editor;
  }

  async ask(request, fields = {}) {
    return (await this.send(request, fields)).body;
  }

  async breakAt(file, ...breakpoints) {
    const all = breakpoints.map(({ mark, ...rest }) => ({ line: line(file, mark), ...rest }));
    return (await this.ask("setBreakpoints", { source: { path: source(file) }, breakpoints: all })).breakpoints;
  }

  // Waits for the event that an action leads to.
  async until(event, action) {
    const [{ body }] = await Promise.all([this.waitForEvent(event), action()]);
    if (event === "stopped") this.last = body;
    return body;
  }

  begin(configuration, event = "stopped", request = "launch") {
    return this.until(event, () => Promise.all([this.ask(request, { cwd: this.folder, ...configuration }), this.ask("configurationDone")]));
  }

  move(request, event = "stopped") {
    return this.until(event, () => this.ask(request, { threadId: this.last.threadId }));
  }

  async frames(threadId = this.last.threadId) {
    return (await this.ask("stackTrace", { threadId })).stackFrames;
  }

  async place() {
    const [top] = await this.frames();
    return [top.source.path, top.line];
  }

  async value(expression, level = 0, context = "watch") {
    return (await this.ask("evaluate", { expression, context, frameId: (await this.frames())[level].id })).result;
  }

  type(command) {
    return this.value(command, 0, "repl");
  }

  async open(variablesReference, fields = {}) {
    const { variables } = await this.ask("variables", { variablesReference, ...fields });
    return Object.fromEntries(variables.map((v) => [v.name, v]));
  }

  async scope(name, level = 0) {
    const { scopes } = await this.ask("scopes", { frameId: (await this.frames())[level].id });
    return scopes.find((scope) => scope.name === name)?.variablesReference;
  }
}
