/** The adapter's settings: engine.Adapter, which the generator puts before the bundle. */
declare const PERIMETER: {
	readonly command: readonly [string, ...string[]];
	readonly failClosed: boolean;
	readonly failed?: string;
	readonly remedy: string;
	readonly timeoutMs: number;
	readonly events?: readonly string[];
	readonly remove?: readonly string[];
	readonly unlock?: readonly string[];
};

/** Whether the profile supervises. It is fixed at bundling, so that no other carries that code. */
declare const SUPERVISED: boolean;
