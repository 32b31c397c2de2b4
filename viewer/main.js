import { loadAbout } from "./lib/about.js";
import { onLocked } from "./lib/api.js";
import { resumeForms, suspendDialogs } from "./lib/dialogs.js";
import { refreshTimes } from "./lib/format.js";
import { startKeyboard } from "./lib/keyboard.js";
import { loadProjects } from "./lib/projects.js";
import { applyTheme, hideShell, showShell } from "./lib/shell.js";
import { signInForm } from "./lib/sign-in.js";
import { failedState, loadingState } from "./lib/states.js";
import { connect, disconnect } from "./lib/stream.js";

const app = document.getElementById("app");

async function start() {
  app.replaceChildren(loadingState());
  try {
    await Promise.all([loadAbout(), loadProjects()]);
    showShell(app);
    connect();
    resumeForms();
  } catch (error) {
    if (error.status !== 401) app.replaceChildren(failedState(error, start));
  }
}

onLocked(() => {
  if (app.querySelector(".locked")) return;
  disconnect();
  hideShell();
  app.replaceChildren(signInForm(start, { hasForm: suspendDialogs() }));
  app.querySelector("input").focus();
});

applyTheme();
startKeyboard();
setInterval(refreshTimes, 30_000);
start();
