// Times a verdict through an adapter's long-lived child beside one from a
// process of its own, interleaved, in whichever runtime runs this file.

import { spawn } from "node:child_process";
import { Checker } from "../../templates/adapters/checker.ts";
import { bash, configure } from "./setup.ts";

const rounds = 100;
const callsPerRound = 10;

configure();
const payload = bash('git status --short && grep -rn "TODO" src/app.js | head -20');
const checker = new Checker();

async function throughChild(): Promise<boolean> {
	return (await checker.judge(payload)).decision === undefined;
}

function bySpawn(): Promise<boolean> {
	const [program, ...args] = PERIMETER.command;
	const child = spawn(program, args, { stdio: ["pipe", "pipe", "ignore"] });
	child.stdin.end(JSON.stringify(payload));
	return new Promise((resolve) => child.on("close", (status) => resolve(status === 0)));
}

async function time(allows: () => Promise<boolean>, times: number[]): Promise<void> {
	for (let call = 0; call < callsPerRound; call++) {
		const start = performance.now();
		if (!(await allows())) throw new Error("the call was not allowed");
		times.push(performance.now() - start);
	}
}

function median(times: number[]): number {
	return times.toSorted((a, b) => a - b)[times.length >> 1] ?? NaN;
}

const [kept, spawned]: [number[], number[]] = [[], []];
for (let round = 0; round < rounds; round++) {
	await time(throughChild, kept);
	await time(bySpawn, spawned);
}
console.log(JSON.stringify({ kept: median(kept), spawned: median(spawned) }));
