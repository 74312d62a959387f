// What the adapters' tests and benchmark share. They run the real checker, which
// must be on PATH as perimeter-check.

import { readFileSync } from "node:fs";

/** Sets what the generator would put before the bundle. */
export function configure(settings: Partial<typeof PERIMETER> = {}): void {
	const command = ["perimeter-check", "--profile", "worker", "--harness", "pi"];
	Object.assign(globalThis, { PERIMETER: { command, failClosed: true, remedy: "mend it", timeoutMs: 60_000, ...settings } });
}

/** The payload of a shell command under Pi. */
export function bash(command: string): object {
	return { event: { type: "tool_call", toolName: "bash", input: { command } }, ctx: { cwd: process.cwd() } };
}

export function lines(file: string): string[] {
	return readFileSync(file, "utf8").trim().split("\n");
}
