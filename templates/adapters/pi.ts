// The Pi extension.

import { Checker } from "./checker.ts";
import { Signals } from "./signals.ts";
import { type SupervisedPi, supervise } from "./supervise-pi.ts";

/** The part of Pi's ExtensionContext that is used here. */
interface Context {
	cwd: string;
	hasUI?: boolean;
	isIdle?(): boolean;
	sessionManager?: { getSessionId(): string };
	ui: {
		confirm(title: string, message: string): Promise<boolean>;
		notify(message: string, type: "error"): void;
	};
}

/** The part of Pi's ExtensionAPI that is used here. */
interface Pi {
	on(event: string, handler: (event: object, ctx: Context) => unknown): void;
	getActiveTools(): string[];
	setActiveTools(names: string[]): void;
}

export default function perimeter(pi: Pi & SupervisedPi): void {
	if (SUPERVISED) supervise(pi);
	const checker = new Checker();
	const signals = new Signals();
	const signal = (type: string, ctx: Context) => signals.send(type, payload({ type }, ctx));

	pi.on("tool_call", async (event, ctx) => {
		const verdict = await checker.judge(payload(event, ctx));
		if (!verdict.decision || (verdict.decision === "ask" && (await ctx.ui.confirm("Allow this call?", verdict.reason)))) {
			return undefined;
		}
		return { block: true, reason: verdict.reason };
	});

	pi.on("session_start", (_, ctx) => {
		const { hasUI, ui } = ctx; // ctx throws once its session is over
		checker.open((message) => (hasUI ? ui.notify(message, "error") : console.error(message)));
		if (PERIMETER.remove) pi.setActiveTools(pi.getActiveTools().filter((name) => !PERIMETER.remove?.includes(name)));
	});
	pi.on("agent_start", (_, ctx) => void signal("agent_start", ctx));
	pi.on("turn_end", (_, ctx) => void signal("turn_end", ctx));
	pi.on("agent_settled", (_, ctx) => {
		if (ctx.isIdle?.() !== false) void signal("agent_settled", ctx);
	});
	pi.on("session_shutdown", (_, ctx) => {
		checker.close();
		return signal("session_shutdown", ctx);
	});
}

function payload(event: object, ctx: Context): object {
	return { event, ctx: { cwd: ctx.cwd, hasUI: ctx.hasUI, sessionId: ctx.sessionManager?.getSessionId() } };
}
