// The line to the checker: one long-lived child, which answers each line of
// JSON with one line, in order. Every decision is the child's.

import { type ChildProcessByStdio, spawn, spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import type { Readable, Writable } from "node:stream";

/** A verdict. An empty one allows the call. */
export type Verdict = { decision: "deny" | "ask"; reason: string } | { decision?: undefined };

interface Request {
	line: string;
	retried: boolean;
	resolve(verdict: Verdict): void;
	reject(cause: Error): void;
}

type Child = ChildProcessByStdio<Writable, Readable, null>;

/** Starts the checker with more arguments. It gets no terminal to write on. */
export function start(args: string[], dir?: string): Child {
	const [program, ...fixed] = PERIMETER.command;
	const cwd = dir !== undefined && existsSync(dir) ? dir : undefined;
	const child = spawn(program, [...fixed, ...args], { cwd, stdio: ["pipe", "pipe", "ignore"] });
	child.on("error", () => {}); // unheard, it would crash the harness
	child.stdin?.on("error", () => {});
	return child;
}

export class Checker {
	readonly #dir: string | undefined;
	#child: Child | undefined;
	#waiting: Request[] = [];
	// The child never keeps the harness alive. This timer does, while a reply is due.
	#watchdog: NodeJS.Timeout | undefined;

	constructor(dir?: string) {
		this.#dir = dir;
	}

	/** Judges a call. If the checker fails, the profile's on_error decides; it never throws. */
	async judge(payload: object): Promise<Verdict> {
		try {
			return await this.#send(JSON.stringify(payload));
		} catch (cause) {
			if (PERIMETER.failed) spawnSync("/bin/sh", [PERIMETER.failed], { stdio: "ignore", timeout: PERIMETER.timeoutMs });
			return PERIMETER.failClosed ? { decision: "deny", reason: unavailable(cause) } : {};
		}
	}

	/** Starts the child ahead of the first call, and tells warn if it cannot start. */
	open(warn: (message: string) => void): void {
		try {
			(this.#child ?? this.#connect()).once("error", (cause) => warn(unavailable(cause)));
		} catch (cause) {
			warn(unavailable(cause));
		}
	}

	/** Lets the child go once it has answered. A later call starts another. */
	close(): void {
		this.#child?.stdin?.end();
		if (this.#waiting.length === 0) this.#child = undefined;
	}

	#send(json: string): Promise<Verdict> {
		return new Promise((resolve, reject) => {
			const child = this.#child ?? this.#connect();
			const request = { line: `${json}\n`, retried: false, resolve, reject };
			if (this.#waiting.push(request) === 1) this.#watch();
			child.stdin?.write(request.line);
		});
	}

	#connect(): Child {
		const child = start(["--serve"], this.#dir);
		let partial = "";
		child.stdout?.setEncoding("utf8").on("data", (chunk: string) => {
			const lines = (partial + chunk).split("\n");
			partial = lines.pop() ?? "";
			for (const line of lines) if (child === this.#child) this.#receive(child, line);
		});
		child.on("error", (cause) => this.#lose(child, cause));
		child.on("close", (status, signal) => this.#lose(child, new Error(`the checker ended with ${signal ?? `status ${status}`}`)));
		for (const handle of [child, child.stdin, child.stdout]) {
			(handle as { unref?(): void } | null)?.unref?.(); // Bun's pipes have none
		}
		return (this.#child = child);
	}

	#receive(child: Child, line: string): void {
		const verdict = parse(line);
		// After a stray line, each reply would go to the wrong call.
		if (!verdict) return this.#lose(child, new Error("the checker's reply is not a verdict"));
		this.#waiting.shift()?.resolve(verdict);
		this.#watch();
	}

	/** Gives the oldest request its time, or lets the harness exit if there is none. */
	#watch(): void {
		this.#watchdog ??= setTimeout(() => this.#expire(), PERIMETER.timeoutMs);
		if (this.#waiting.length > 0) this.#watchdog.refresh().ref();
		else this.#watchdog.unref();
	}

	#expire(): void {
		this.#watchdog = undefined;
		const [child, oldest] = [this.#child, this.#waiting[0]];
		if (!child || !oldest) return;
		oldest.retried = true;
		this.#lose(child, new Error(`the checker gave no answer within ${PERIMETER.timeoutMs} ms`));
	}

	/** Ends a failed child and hands its requests to a new one. The oldest may be the cause, and gets one more try. */
	#lose(child: Child, cause: Error): void {
		if (child !== this.#child) return;
		this.#child = undefined;
		if (child.pid) child.kill("SIGKILL");
		const oldest = this.#waiting[0];
		if (oldest?.retried) this.#waiting.shift()?.reject(cause);
		else if (oldest) oldest.retried = true;
		try {
			if (this.#waiting.length > 0) this.#connect().stdin?.write(this.#waiting.map((r) => r.line).join(""));
		} catch {
			for (const request of this.#waiting.splice(0)) request.reject(cause);
		}
		this.#watch();
	}
}

function parse(line: string): Verdict | undefined {
	if (line === "{}") return {};
	try {
		const verdict: Verdict = JSON.parse(line);
		return verdict.decision && verdict.reason ? verdict : undefined;
	} catch {
		return undefined;
	}
}

function unavailable(cause: unknown): string {
	const text = cause instanceof Error ? cause.message : String(cause);
	return `[guard-unavailable] perimeter cannot check tool calls: ${text}. To repair it, ${PERIMETER.remedy}.`;
}
