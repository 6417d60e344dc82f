import { deepEqual, equal, match, ok, rejects } from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { Editor, line, manifest, program, source } from "./editor.js";

const at = (file, mark) => [source(file), line(file, mark)];
const dispatching = (kernel, n) => ({ program: program("dispatches"), args: ["plain", source("kernels.cl"), kernel, n] });

test("host breakpoints, steps and frames", async (t) => {
  const e = await Editor.open(t);
  const [set] = await e.breakAt("steps.c", { mark: "bounded", condition: "i == 2" });
  deepEqual([set.verified, set.line], [true, line("steps.c", "bounded")]);
  const stop = await e.begin({ program: program("steps") });
  deepEqual([stop.reason, stop.hitBreakpointIds], ["breakpoint", [set.id]]);
  deepEqual([await e.value("i"), await e.value("six", 1), await e.value("sum")], ["2", "6", "11"]);
  await e.value("six", 1);
  await e.move("next");
  deepEqual(await e.place(), [source("steps.c"), line("steps.c", "bounded") + 1], "the step is not in the frame that was looked at");
  await e.move("stepIn");
  deepEqual(await e.place(), at("steps.c", "factorial"));
  await e.move("stepOut");
  match(e.printed.console, /Value returned: 2/);
  await rejects(e.ask("stepBack", { threadId: stop.threadId }), /kernel/);
  equal((await e.move("continue", "exited")).exitCode, 0);
  match(e.printed.stdout, /^-?\d+\ntotal -?\d+ 1\n$/);
  deepEqual(readdirSync(e.folder), ["steps.sessions"]);
});

test("every variable's parts have expressions that give their values", async (t) => {
  const e = await Editor.open(t);
  await e.breakAt("values.c", { mark: "inner" });
  await e.begin({ program: program("values") });
  const locals = await e.open(await e.scope("Locals"));
  deepEqual([locals.shadowed.value, locals.n.type], ["3", "int"]);
  equal(locals.falling.indexedVariables, 4);
  const paged = await e.open(locals.falling.variablesReference, { filter: "indexed", start: 1, count: 2, format: { hex: true } });
  deepEqual(Object.values(paged).map((v) => v.name + v.value), ["[1]0x3", "[2]0x2"]);
  const checked = [];
  for (const all = Object.values(locals); all.length > 0; ) {
    const v = all.pop();
    if (v.variablesReference) all.push(...Object.values(await e.open(v.variablesReference)));
    if (v.evaluateName) equal(await e.value(v.evaluateName), v.value, v.evaluateName);
    checked.push(v.evaluateName);
  }
  ok(checked.includes("list.next.real"), checked.join(" "));
  await rejects(e.value("absent"), /absent/);
  await rejects(e.ask("setVariable", { variablesReference: await e.scope("Locals"), name: "n", value: "1" }), /changes no value/);
  await e.move("next");
  await rejects(e.open(locals.falling.variablesReference), /not of this stop/);
});

test("kernel breakpoints, stepping back and choosing a work-item", async (t) => {
  const e = await Editor.open(t);
  await e.breakAt("kernels.cl", { mark: "add", condition: "get_global_id(0) == 27 && sum > 27" });
  await e.begin(dispatching("sums", "3"));
  deepEqual(await e.place(), at("kernels.cl", "add"));
  deepEqual([await e.value("k"), await e.value("sum")], ["2", "55"]);
  const frames = (await e.frames()).map((frame) => frame.name);
  equal(frames[0], "sums");
  equal(await e.value("job.times", frames.indexOf("run")), "1");
  match((await e.ask("threads")).threads.find((thread) => thread.id === e.last.threadId).name, /^work-item 27 /);
  match(e.printed.console, /replay of dispatch 1 of sums/);

  do await e.move("stepBack");
  while ((await e.place())[1] !== line("kernels.cl", "add"));
  deepEqual([await e.place(), await e.value("k"), await e.value("sum")], [at("kernels.cl", "add"), "1", "27"]);
  await e.until("stopped", () => e.type("workitem 40"));
  deepEqual([await e.value("i"), await e.value("sum")], ["40", "40"]);
  const variablesReference = await e.scope("Work-item");
  await e.until("stopped", () => e.ask("setVariable", { variablesReference, name: "local id", value: "1" }));
  equal((await e.open(await e.scope("Work-item")))["global id"].value, "33");
  match(await e.type("lanes sum"), /^32:\t32\t33\t34/);
  match(await e.type("info dispatch"), /Verdict against the device: match/);
  await rejects(e.type("workitem 64"), /no such work-item/);

  await e.breakAt("kernels.cl", { mark: "zero" });
  await e.move("reverseContinue");
  deepEqual(await e.place(), at("kernels.cl", "zero"));
  await e.breakAt("kernels.cl");
  await e.move("continue", "terminated");
  match(e.printed.stdout, /^device: \d+ \d+\n$/);
});

test("a kernel by name, a watchpoint in it, and its capture with no program", async (t) => {
  const e = await Editor.open(t);
  await e.ask("setFunctionBreakpoints", { breakpoints: [{ name: "sums" }] });
  equal((await e.begin(dispatching("sums", "3"))).reason, "function breakpoint");
  await e.ask("setFunctionBreakpoints", { breakpoints: [] });
  await e.until("stopped", () => e.type(`until kernels.cl:${line("kernels.cl", "call")}`));
  const { dataId } = await e.ask("dataBreakpointInfo", { variablesReference: await e.scope("Locals"), name: "sum" });
  equal((await e.ask("setDataBreakpoints", { breakpoints: [{ dataId }] })).breakpoints[0].verified, true);
  equal((await e.move("reverseContinue")).reason, "data breakpoint");
  deepEqual([await e.place(), await e.value("k")], [at("kernels.cl", "add"), "2"]);
  const capture = join(e.folder, "sums.capture");
  await e.type(`dump '${capture}' capture`);

  const replay = await Editor.open(t);
  await replay.breakAt("kernels.cl", { mark: "store", hitCondition: "3" });
  await replay.begin({ capture });
  deepEqual([await replay.place(), await replay.value("get_group_id(0)")], [at("kernels.cl", "store"), "2"]);
  await replay.move("stepBack");
  await replay.move("terminate", "terminated");
});

test("OpenCL errors and crashes are exceptions", async (t) => {
  const e = await Editor.open(t);
  await e.ask("setExceptionBreakpoints", { filters: ["errors"] });
  equal((await e.begin({ program: program("calls"), args: ["errors"] })).reason, "exception");
  deepEqual(await e.place(), at("calls.c", "index"));
  match((await e.ask("exceptionInfo", { threadId: e.last.threadId })).description, /CL_INVALID_ARG_INDEX/);
  await e.move("continue");
  match(e.printed.console, /undeclared/);

  const crashing = await Editor.open(t);
  match((await crashing.begin({ program: program("crashes"), args: ["in_driver"] })).text, /PoCL driver during clSetKernelArg/);
  deepEqual(await crashing.place(), at("crashes.c", "driver"));
  equal((await crashing.move("continue", "exited")).exitCode, 139);
});

test("a kernel that never ends can be paused and left", async (t) => {
  const e = await Editor.open(t);
  await e.breakAt("kernels.cl", { mark: "while" });
  await e.begin(dispatching("spin", "-1"));
  await e.breakAt("kernels.cl", { mark: "spun" });
  await e.ask("continue", { threadId: e.last.threadId });
  await rejects(e.frames(), /running/);
  equal((await e.move("pause")).reason, "pause");
  equal((await e.frames())[0].name, "spin");
  await e.ask("continue", { threadId: e.last.threadId });
  await e.until("terminated", () => e.ask("terminate"));
});

test("attaching, and leaving the process running", async (t) => {
  const child = spawn(program("lively"), ["spinning"]);
  t.after(() => child.kill());
  await once(child.stdout, "data");
  const e = await Editor.open(t);
  await e.breakAt("lively.c", { mark: "spin" });
  await e.begin({ processId: String(child.pid) }, "stopped", "attach");
  deepEqual(await e.place(), at("lively.c", "spin"));
  const { threads } = await e.ask("threads");
  equal((await e.frames(threads[0].id))[0].name, "spinning");
  await e.until("terminated", () => e.ask("terminate"));
  child.stdin.end();
  deepEqual(await once(child, "exit"), [0, null]);
});

test("a project, its build, and lines from 0", async (t) => {
  const e = await Editor.open(t, { linesStartAt1: false });
  const project = join(e.folder, "steps.clscope");
  writeFileSync(project, `version = 1\nexecutable = "built"\nbuild_command = "echo building; cp ${program("steps")} built"\n`);
  equal((await e.begin({ project, args: ["one more"], stopOnEntry: true })).reason, "entry");
  deepEqual([(await e.place())[1], await e.value("argc")], [line("steps.c", "start") - 1, "2"]);
  match(e.printed.stdout, /building/);
  await e.breakAt("steps.c", { line: line("steps.c", "last") - 1, mark: "last" });
  await e.move("continue");
  equal((await e.place())[1], line("steps.c", "last") - 1);
  ok(existsSync(join(e.folder, "steps.sessions")));
});

test("what goes wrong is told", async (t) => {
  const e = await Editor.open(t);
  await rejects(e.ask("launch", {}), /one of "program", "project" and "capture"/);
  await rejects(e.ask("launch", { program: 7 }), /cannot read the arguments/);
  await rejects(e.ask("disassemble"), /does not support/);
  await rejects(e.ask("next", { threadId: 1 }), /not running/);
  const [condition, hits, never] = await e.breakAt("kernels.cl", { mark: "add", condition: "1 +" }, { mark: "if", hitCondition: "%2" }, { mark: "store" });
  deepEqual([condition.verified, hits.verified], [false, false]);
  match(hits.message, /a hit count is/);
  await e.begin({ program: program("steps") }, "terminated");
  match(e.changes.find((b) => b.id === never.id).message, /no kernel that has it has run/);

  for (const [configuration, cause] of [[{ program: "./absent" }, /absent/], [{ capture: source("kernels.cl") }, /not a capture/]]) {
    const failing = await Editor.open(t);
    await rejects(failing.ask("launch", { cwd: failing.folder, ...Object(configuration) }), cause);
  }
});

test("the manifest's first configuration has only attributes that it describes", () => {
  const known = ["name", "type", "request", ...Object.keys(manifest.configurationAttributes.launch.properties)];
  deepEqual(Object.keys(manifest.initialConfigurations[0]).filter((key) => !known.includes(key)), []);
});
