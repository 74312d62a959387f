// Lifecycle events, handed to the checker one after another and behind the
// agent's back. The checker knows which signals each one runs.

import { start } from "./checker.ts";

// A harness can load two copies of one adapter. Only the later one signals.
const registry = globalThis as { perimeterSignals?: Map<string, Signals> };

export class Signals {
	readonly #key: string;
	#last = Promise.resolve();

	constructor(dir = "") {
		this.#key = JSON.stringify([dir, PERIMETER.command]);
		(registry.perimeterSignals ??= new Map()).set(this.#key, this);
	}

	/** Queues an event. The promise, which never fails, tells when it and all before it are done. */
	send(event: string, payload: object): Promise<void> {
		if (PERIMETER.events?.includes(event) && registry.perimeterSignals?.get(this.#key) === this) {
			const json = JSON.stringify({ ...payload, at: performance.now() });
			this.#last = this.#last.then(() => deliver(event, json)).catch(() => {});
		}
		return this.#last;
	}
}

function deliver(event: string, json: string): Promise<void> {
	const child = start(["--event", event]);
	const watchdog = setTimeout(() => child.kill("SIGKILL"), PERIMETER.timeoutMs);
	child.stdin?.end(json);
	return new Promise<void>((resolve) => {
		child.on("exit", () => resolve()).on("error", () => resolve());
	}).finally(() => clearTimeout(watchdog));
}
