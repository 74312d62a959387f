// The line to the resident: a checker that keeps a fleet's watcher armed. Each
// side sends requests, and replies by id. Every decision is the resident's.

import { createInterface } from "node:readline";
import { start } from "./checker.ts";

/** One line, in either direction: supervise.packet. */
export interface Packet {
	id?: number;
	op?: string;
	session?: string | undefined;
	source?: string;
	loaded?: object[];
	tools?: Tool[];
	wanted?: boolean;
	text?: string;
	error?: string;
}

/** A tool for Pi to register. Calling it sends op. */
export interface Tool {
	name: string;
	command?: string;
	description: string;
	op: string;
}

/** Shows text in the conversation; "wake" also opens a turn. */
type Deliver = (op: string, text: string) => unknown;

const RESTARTS = 3;
const TIMEOUT_MS = 200_000; // above the resident's own limits

export class Resident {
	readonly #dir: string;
	readonly #deliver: Deliver;
	readonly #waiting = new Map<number, (reply: Packet) => void>();
	#child: ReturnType<typeof start> | undefined;
	#gone = Promise.resolve();
	#resume: Packet | undefined; // what a successor is sent if the child dies
	#sent = 0;
	#deaths = 0;
	#closed = false;

	constructor(dir: string, deliver: Deliver) {
		this.#dir = dir;
		this.#deliver = deliver;
	}

	/** Sends a request. The reply is empty if the resident cannot give one. */
	async ask(request: Packet): Promise<Packet> {
		if (this.#closed) return {};
		const id = ++this.#sent;
		const watchdog = setTimeout(() => this.#child?.kill("SIGKILL"), TIMEOUT_MS);
		const reply = await new Promise<Packet>((resolve) => {
			this.#waiting.set(id, resolve);
			(this.#child ??= this.#connect()).stdin?.write(`${JSON.stringify({ ...request, id })}\n`);
		}).catch((): Packet => ({}));
		clearTimeout(watchdog);
		this.#waiting.delete(id);
		if (reply.wanted) this.#resume = { op: "resume", session: request.session };
		if (reply.id && request.op === "stop") this.#deaths = 0;
		return reply;
	}

	/** Ends the resident and its arm. Nothing is delivered afterwards. */
	close(): Promise<void> {
		this.#closed = true;
		this.#child?.stdin?.end();
		return this.#gone;
	}

	#connect(): ReturnType<typeof start> {
		const child = start(["--supervise", "resident"], this.#dir);
		createInterface({ input: child.stdout }).on("line", (line) => {
			this.#receive(line)
				.then((reply) => reply && child.stdin.write(`${JSON.stringify(reply)}\n`))
				.catch(() => child.kill());
		});
		this.#gone = new Promise<void>((resolve) => child.on("close", resolve).on("error", () => resolve())).then(() => this.#lose());
		return child;
	}

	async #receive(line: string): Promise<Packet | undefined> {
		const { id = 0, op, ...rest }: Packet = JSON.parse(line);
		if (op) return { id, ...(await this.#show(op, rest.text ?? "")) };
		this.#waiting.get(id)?.({ id, ...rest });
		return undefined;
	}

	async #show(op: string, text: string): Promise<Packet> {
		try {
			if (this.#closed) return { error: "the session is over" };
			await this.#deliver(op, text);
			return {};
		} catch (cause) {
			return { error: String(cause) };
		}
	}

	#lose(): void {
		this.#child = undefined;
		for (const resolve of this.#waiting.values()) resolve({});
		if (!this.#resume) return;
		if (++this.#deaths <= RESTARTS) {
			void this.ask(this.#resume);
		} else {
			this.#resume = undefined;
			void this.#show("wake", `watcher: FAILED - perimeter's checker keeps ending, so nothing will wake you. Tell the user to ${PERIMETER.remedy}.`);
		}
	}
}
