import { load } from "./player.js";

const player = await load(document);
player.onStart = (group) => ({ code: "", group, started: Date.now(), finished: null, log: [] });
player.onChange = () => {};
player.show(null);
