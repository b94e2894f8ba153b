// For the page that lists what is on this device.
import { showShelf } from "./shelf.js";
import { keepUp, letThrough } from "./upkeep.js";

letThrough(() => true);
showShelf();
keepUp(() => false);
