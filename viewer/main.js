import { api, onLocked } from "./lib/api.js";
import { refreshTimes } from "./lib/format.js";
import { startKeyboard } from "./lib/keyboard.js";
import { closePage } from "./lib/router.js";
import { applyTheme, showShell } from "./lib/shell.js";
import { signInForm } from "./lib/sign-in.js";
import { failedState, loadingState } from "./lib/states.js";
import { connect, disconnect } from "./lib/stream.js";

const app = document.getElementById("app");

async function start() {
  app.replaceChildren(loadingState());
  try {
    const { projects } = await api.get("/projects");
    showShell(app, projects);
    connect();
  } catch (error) {
    if (error.status !== 401) app.replaceChildren(failedState(error, start));
  }
}

onLocked(() => {
  if (app.querySelector(".locked")) return;
  disconnect();
  closePage();
  document.querySelectorAll("dialog").forEach((dialog) => dialog.close());
  app.replaceChildren(signInForm(start));
  app.querySelector("input").focus();
});

applyTheme();
startKeyboard();
setInterval(refreshTimes, 30_000);
start();
