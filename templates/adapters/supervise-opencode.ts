// Supervision in OpenCode. Wakes go to the session that was last spoken to.

import { Resident } from "./resident.ts";

/** The part of OpenCode's PluginInput that supervision uses. */
export interface SupervisedContext {
	directory: string;
	client: {
		session: {
			get(options: { path: { id: string } }): Promise<{ data?: { parentID?: string } }>;
			promptAsync(options: { path: { id: string }; body: object; throwOnError: true }): Promise<unknown>;
		};
	};
}

export interface Prompt {
	message: { id: string; sessionID: string; agent?: string; model?: object };
	parts: { id: string }[];
}

interface Event {
	type: string;
	properties?: { sessionID?: string; info?: { id: string; parentID?: string }; error?: { name: string } };
}

// OpenCode can load two copies of one plugin. Only the first supervises.
const registry = globalThis as { perimeterSupervised?: Set<string> };

export function supervise({ directory, client }: SupervisedContext) {
	const supervised = (registry.perimeterSupervised ??= new Set());
	if (supervised.has(directory)) return undefined;
	supervised.add(directory);

	const resident = new Resident(directory, (_, text) => say(text));
	const created = new Set<string>(); // by this process; the others are resumed
	const subagents = new Set<string>();
	const prompted = new Set<string>();
	let last: Prompt["message"] | undefined;
	let ending: string | undefined; // what to ask for when the open turn ends

	function say(text: string): Promise<unknown> {
		if (!last) throw new Error("there is no session to wake");
		// Without agent, a plan session would switch to build.
		const body = { agent: last.agent, model: last.model, parts: [{ type: "text", text }] };
		return client.session.promptAsync({ path: { id: last.sessionID }, body, throwOnError: true });
	}

	// A subagent can be resumed, or prompted before its creation is announced.
	async function hasParent(id: string): Promise<boolean> {
		try {
			return Boolean((await client.session.get({ path: { id } })).data?.parentID);
		} catch {
			return false; // in doubt, supervise
		}
	}

	async function endTurn(session: string, op: string): Promise<void> {
		const { text } = await resident.ask({ op, session });
		if (text) await say(text).catch(() => resident.ask({ op: "abort", session }));
	}

	return {
		async prompt({ message, parts }: Prompt): Promise<void> {
			const session = message.sessionID;
			const first = !prompted.has(session);
			prompted.add(session);
			if (first && (await hasParent(session))) subagents.add(session);
			if (subagents.has(session)) return;
			[last, ending] = [message, "stop"];
			if (!first) return;
			const { text } = await resident.ask({ op: "start", session, source: created.has(session) ? "startup" : "resume" });
			const part = { id: `${parts.at(-1)?.id ?? "prt_"}0`, sessionID: session, messageID: message.id, type: "text", synthetic: true, text };
			if (text) parts.push(part);
		},
		event({ type, properties = {} }: Event): void {
			if (type === "session.created" && properties.info) (properties.info.parentID ? subagents : created).add(properties.info.id);
			if (!ending || !last || properties.sessionID !== last.sessionID) return;
			// A turn that failed is not continued, but it still needs its watcher.
			if (type === "session.error") ending = properties.error?.name === "MessageAbortedError" ? "abort" : "resume";
			if (type !== "session.idle") return;
			void endTurn(last.sessionID, ending);
			ending = undefined;
		},
		dispose(): Promise<void> {
			supervised.delete(directory);
			return resident.close();
		},
	};
}
