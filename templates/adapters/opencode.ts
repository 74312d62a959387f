// The OpenCode plugin.

import { Checker } from "./checker.ts";
import { Signals } from "./signals.ts";
import { type Prompt, type SupervisedContext, supervise } from "./supervise-opencode.ts";

/** The part of OpenCode's PluginInput that is used here. */
interface Context {
	directory: string;
	client?: { tui?: { showToast(options: { body: { message: string; variant: "error" } }): Promise<unknown> } };
}

interface Config {
	mcp?: Record<string, unknown>;
	permission?: string | Record<string, unknown>;
}

interface SessionEvent {
	type: string;
	properties?: { sessionID?: string; status?: { type: string }; info?: { id: string; parentID?: string } };
}

async function server(ctx: Context & SupervisedContext) {
	const { directory } = ctx;
	const checker = new Checker(directory);
	const signals = new Signals(directory);
	const signal = (event: string, sessionID?: string) => signals.send(event, { input: { sessionID }, ctx: { directory } });
	const supervision = SUPERVISED ? supervise(ctx) : undefined;
	const subagents = new Set<string>();
	let working: string | undefined; // the session whose turn is under way
	let mcp: string[] | undefined; // only these names tell an MCP tool from a plugin's

	function follow({ type, properties = {} }: SessionEvent): void {
		const { sessionID, status, info } = properties;
		if (type === "session.created" && info?.parentID) {
			subagents.add(info.id);
		} else if (type === "session.created") {
			checker.open(warn);
		} else if (type === "session.status" && status?.type !== "idle" && !working && sessionID && !subagents.has(sessionID)) {
			working = sessionID;
			void signal("session.busy", sessionID);
		} else if (type === "session.idle" && working && sessionID === working) {
			working = undefined;
			void signal("session.idle", sessionID);
		}
	}

	function warn(message: string): void {
		console.error(message);
		ctx.client?.tui?.showToast({ body: { message, variant: "error" } }).catch(() => {});
	}

	return {
		async "tool.execute.before"(input: object, output: object): Promise<void> {
			const verdict = await checker.judge({ input, output, ctx: { directory, mcp } });
			if (verdict.decision) throw new Error(verdict.reason);
		},
		async config(config: Config): Promise<void> {
			mcp = Object.keys(config.mcp ?? {});
			setPermissions(config);
		},
		async event({ event }: { event: SessionEvent }): Promise<void> {
			follow(event);
			supervision?.event(event);
		},
		async "chat.message"(_: object, prompt: Prompt): Promise<void> {
			await supervision?.prompt(prompt).catch(() => {}); // a throw would lose the prompt
		},
		async dispose(): Promise<void> {
			checker.close();
			await Promise.all([signal("dispose"), supervision?.dispose()]);
		},
	};
}

/** Gives back the tools that were held until the guard had loaded, and hides the removed ones. */
function setPermissions(config: Config): void {
	const { unlock = [], remove = [] } = PERIMETER;
	if (unlock.length + remove.length === 0) return;
	const permission = typeof config.permission === "string" ? { "*": config.permission } : (config.permission ?? {});
	for (const key of unlock) delete permission[key];
	for (const tool of remove) {
		delete permission[tool]; // the last key that matches wins
		permission[tool] = "deny";
	}
	config.permission = permission;
}

export default { id: "perimeter", server };
