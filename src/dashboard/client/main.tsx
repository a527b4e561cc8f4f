import { render } from "preact";
import { keepToken } from "./api.ts";
import { App } from "./app.tsx";
import { listenToKeys } from "./keys.ts";
import { followLinks } from "./route.ts";
import { applyTheme } from "./theme.ts";

applyTheme();
await keepToken();
followLinks();
listenToKeys();
document.body.replaceChildren();
render(<App />, document.body);
