import { api } from "./api.js";
import { fill, h } from "./dom.js";
import { field } from "./forms.js";
import { notice } from "./parts.js";
import { logo } from "./shell.js";
import { keep } from "./storage.js";

export function signInForm(onSignedIn, { hasForm }) {
  const problem = h("div", { role: "alert" });

  async function onsubmit(event) {
    event.preventDefault();
    const { secret, lasting } = Object.fromEntries(new FormData(event.target));
    keep("secret", secret.trim(), { lasting: Boolean(lasting) });
    try {
      await api.get("/projects");
      onSignedIn();
    } catch (error) {
      keep("secret", null);
      const message = error.status === 401 ? "The server did not accept that." : error.message;
      fill(problem, notice("bad", message));
    }
  }

  return h(
    "form.locked",
    { onsubmit },
    logo(),
    h("h1", "This memory is locked"),
    h("p.muted", "Enter ", h("code", "AGENTMEMORY_SECRET"), " or a token."),
    field("Secret", "secret", {
      type: "password",
      required: true,
      autocomplete: "current-password",
    }),
    h("label.inline", h("input", { type: "checkbox", name: "lasting" }), "Remember on this device"),
    hasForm && notice("accent", "What you were typing is kept, and comes back once you unlock."),
    problem,
    h("button.primary", "Unlock"),
  );
}
