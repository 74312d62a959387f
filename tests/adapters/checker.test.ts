import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { test } from "node:test";
import { Checker, type Verdict } from "../../templates/adapters/checker.ts";
import { bash, configure, lines } from "./setup.ts";

function code(verdict: Verdict): string {
	return verdict.decision ? (/^\[(.*?)\]/.exec(verdict.reason)?.[1] ?? verdict.reason) : "allow";
}

/** Puts a script before the checker, with the number of this start as $n. Returns the file of process ids. */
function sabotage(script: string, settings: Partial<typeof PERIMETER> = {}): string {
	const pids = `${mkdtempSync(`${tmpdir()}/checker`)}/pids`;
	configure();
	const prelude = `echo $$ >>"$0"; n=$(grep -c . "$0"); ${script}\nexec "$@"`;
	configure({ command: ["sh", "-c", prelude, pids, ...PERIMETER.command], ...settings });
	return pids;
}

/** Sends calls all at once, of which every third must be denied. */
async function overlap(checker: Checker, count: number): Promise<void> {
	const commands = Array.from({ length: count }, (_, i) => `${i % 3 ? "" : "sudo "}echo '${"é\u2028\n".repeat(i * 20)}'`);
	const verdicts = await Promise.all(commands.map((command) => checker.judge(bash(command))));
	assert.deepEqual(verdicts.map(code), commands.map((_, i) => (i % 3 ? "allow" : "privilege-escalation")));
}

test("overlapping calls get their own verdicts from one child", async () => {
	const pids = sabotage("");
	await overlap(new Checker(), 300);
	assert.equal(lines(pids).length, 1);
});

test("a child that dies between calls is replaced", async () => {
	const pids = sabotage("");
	const checker = new Checker();
	await overlap(checker, 3);
	process.kill(Number(lines(pids)[0]), "SIGKILL");
	await overlap(checker, 30);
	assert.equal(lines(pids).length, 2);
});

test("a child that dies in mid-reply loses no call", async () => {
	sabotage(`[ $n -gt 1 ] || { read -r _; printf '{"deci'; exit 1; }`);
	await overlap(new Checker(), 30);
});

test("a call after close gets a new child", async () => {
	sabotage("");
	const checker = new Checker();
	const during = overlap(checker, 30);
	checker.close();
	await Promise.all([during, overlap(checker, 3)]);
	checker.close();
	await overlap(checker, 3);
});

test("a hung child costs only the call that it hung on", async () => {
	sabotage("[ $n -gt 1 ] || exec sleep 60", { timeoutMs: 2000 });
	const checker = new Checker();
	const verdicts = await Promise.all([checker.judge(bash("ls")), checker.judge(bash("sudo ls"))]);
	assert.deepEqual(verdicts.map(code), ["guard-unavailable", "privilege-escalation"]);
});

test("a stray line from the child does not shift the verdicts", async () => {
	sabotage("[ $n -gt 1 ] || echo 'a warning'");
	await overlap(new Checker(), 6);
});

const faults: Record<string, (failClosed: boolean) => unknown> = {
	missing: (failClosed) => configure({ command: ["/no/such/checker"], failClosed }),
	"not executable": (failClosed) => configure({ command: [import.meta.filename], failClosed }),
	"under a file": (failClosed) => configure({ command: [`${import.meta.filename}/checker`], failClosed }),
	crashing: (failClosed) => sabotage("exit 2", { failClosed }),
	babbling: (failClosed) => sabotage("while read -r _; do echo null; done; exit", { failClosed }),
};
for (const [name, spoil] of Object.entries(faults)) {
	test(`on_error decides for a checker that is ${name}`, async () => {
		spoil(false);
		assert.deepEqual(await new Checker().judge(bash("sudo ls")), {});
		spoil(true);
		const checker = new Checker();
		for (const verdict of await Promise.all([checker.judge(bash("ls")), checker.judge(bash("ls"))])) {
			assert.match(verdict.decision ? verdict.reason : "", /^\[guard-unavailable\] .* mend it\.$/);
		}
		configure();
		assert.deepEqual(await checker.judge(bash("ls")), {}, "once it is back");
	});
}

test("the shipped bundles hold a process open for a verdict, and no longer", () => {
	const calls = {
		"pi/worker.ts": `plugin({ on: (name, handler) => (hooks[name] = handler) });
			console.log((await hooks.tool_call({ toolName: "bash", input: args }, { cwd: "/" })).reason);`,
		"opencode/worker.js": `Object.assign(hooks, await plugin.server({ directory: "/" }));
			await hooks["tool.execute.before"]({ tool: "bash" }, { args }).catch((error) => console.log(error.message));`,
	};
	for (const [bundle, call] of Object.entries(calls)) {
		const script = `import plugin from "${new URL(`../../out/${bundle}`, import.meta.url)}";
			const hooks = {}, args = { command: "sudo ls" };
			${call}
			console.log("still open:", process.getActiveResourcesInfo().filter((kind) => /Timeout|Process/.test(kind)).length);`;
		const done = spawnSync(process.execPath, ["--input-type=module", "-e", script], { encoding: "utf8", timeout: 60_000 });
		assert.equal(done.status, 0, done.stderr);
		assert.match(done.stdout, /^\[privilege-escalation\] .*\nstill open: 0\n$/);
	}
});
