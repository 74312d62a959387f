// Supervision in Pi. Each session is one generation, with a resident of its own.

import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { type Packet, Resident, type Tool } from "./resident.ts";

interface Context {
	cwd: string;
	isIdle?(): boolean;
	sessionManager?: { getSessionId(): string };
	ui: { notify(message: string, type: "info"): void };
}

interface Event {
	reason?: string;
	aborted?: boolean;
	outcome?: string;
	continue?: boolean;
	entries?: object[];
	messages?: { stopReason?: string }[];
}

/** The part of Pi's ExtensionAPI that supervision uses. */
export interface SupervisedPi {
	on(event: string, handler: (event: Event, ctx: Context) => unknown): void;
	events?: { on(channel: string, handler: (data: object) => void): void; emit(channel: string, data: object): void };
	sendMessage(message: object, options: { triggerTurn: false }): unknown;
	sendUserMessage(text: string, options: { deliverAs: "followUp" }): unknown;
	registerTool(tool: object): void;
	registerCommand(name: string, command: { description: string; handler(args: string, ctx: Context): Promise<void> }): void;
}

const CHANNEL = "perimeter:supervision";

const message = (content: string, display: boolean) => ({ customType: "perimeter", content, display });

/** What to ask for when a run ends so. One that failed is not continued, but it still needs its watcher. */
const opFor = (outcome?: string) => (outcome === "aborted" ? "abort" : outcome === "error" ? "resume" : "stop");

export function supervise(pi: SupervisedPi): void {
	const loaded = enlist(pi);
	if (!loaded) return;
	const registered = new Set<string>();
	let resident: Resident | undefined;
	let session: string | undefined;
	let running = false;
	let ending: string | undefined; // how the run ended, until the resident has heard

	async function ask(request: Packet): Promise<string | undefined> {
		const reply = await resident?.ask({ ...request, session, loaded });
		if (!resident) return undefined; // pi throws once its session is over
		reply?.tools?.filter(({ name }) => !registered.has(name)).forEach(register);
		return reply?.text;
	}

	function register({ name, command, description, op }: Tool): void {
		registered.add(name);
		const call = async () => (await ask({ op })) ?? "watcher: FAILED - supervision is not running here";
		const execute = async () => ({ content: [{ type: "text", text: await call() }], details: {} });
		pi.registerTool({ name, label: name, description, parameters: { type: "object", properties: {} }, execute });
		if (command) pi.registerCommand(command, { description, handler: async (_, { ui }) => ui.notify(await call(), "info") });
	}

	const wake = (text: string) => pi.sendUserMessage(text, { deliverAs: "followUp" });

	function deliver(ctx: Context, op: string, text: string): unknown {
		// Pi would drop the message, and tell only the screen.
		if (!running && ctx.isIdle?.() === false) throw new Error("Pi is compacting");
		return op === "wake" ? wake(text) : pi.sendMessage(message(text, true), { triggerTurn: false });
	}

	async function greet(source: string): Promise<void> {
		const text = await ask({ op: "start", source });
		if (text) pi.sendMessage(message(text, false), { triggerTurn: false });
	}

	pi.on("session_start", (event, ctx) => {
		session = ctx.sessionManager?.getSessionId();
		resident ??= new Resident(ctx.cwd, (op, text) => deliver(ctx, op, text));
		return greet(event.reason ?? "startup");
	});
	pi.on("session_compact", () => greet("compact"));
	pi.on("agent_start", () => {
		running = true;
	});
	pi.on("agent_end", ({ messages }) => {
		ending = opFor(messages?.at(-1)?.stopReason);
	});
	pi.on("agent_before_settle", async (event) => {
		ending = undefined;
		if (event.continue) return undefined; // the turn is not over
		const text = await ask({ op: opFor(event.outcome) });
		return text ? { entries: [...(event.entries ?? []), { type: "custom_message", ...message(text, true) }], continue: true } : undefined;
	});
	// Esc skips the event above, and Pi before 0.87.0 does not have it.
	pi.on("agent_settled", async ({ aborted }) => {
		const op = aborted ? "abort" : ending;
		[running, ending] = [false, undefined];
		const text = op && (await ask({ op }));
		if (text) await wake(text);
	});
	pi.on("session_shutdown", () => {
		const retired = resident;
		resident = undefined;
		return retired?.close();
	});
}

/**
 * Pi may load several copies of this file. The first supervises for all, and
 * gets the list of them; the others get nothing.
 */
function enlist(pi: SupervisedPi): object[] | undefined {
	const file = fileURLToPath(import.meta.url);
	const digest = `sha256:${createHash("sha256").update(readFileSync(file)).digest("hex")}`;
	const self = { file, digest, pid: process.pid };
	pi.events?.emit(CHANNEL, self);
	if ("enlisted" in self) return undefined;
	const loaded: object[] = [self];
	pi.events?.on(CHANNEL, (other) => loaded.push(Object.assign(other, { enlisted: true })));
	return loaded;
}
