// Adds the nodes in the order in which the search made them.

const slider = byId("time");
let player = null;
let foldedBeforeReplay;

function setTime(time) {
  time = clamp(time, 0, END);
  if (time === view.time) return;
  if (!replaying() && result.has_workdir && view.tab === "result") showTab("node"); // The verdict waits for the end.
  const follows = view.following || view.selected.time > time;
  rearrange(follows ? timeline[time].parent : view.selected, () => {
    // Folding to the best path would give the outcome away, so a replay starts with none.
    if (!replaying()) [foldedBeforeReplay, view.folded] = [view.folded, new Set()];
    view.time = time;
    if (!replaying() && follows) view.folded = foldedBeforeReplay;
  });
  updateMatches();
  if (follows && !replaying()) stage.scrollLeft = 0;
  if (follows) select(replaying() ? timeline[time] : goal, !replaying());
  else refresh();
  showTime();
}

function showTime() {
  slider.value = view.time;
  byId("clock").textContent = slider.ariaValueText = `${count(view.time + 1)} of ${plural(END + 1, "node")}`;
  // Not `disabled`, which would take the focus from a button that has just been pressed.
  byId("back").ariaDisabled = view.time === 0;
  byId("on").ariaDisabled = !replaying();
  showSummary();
}

function setPlaying(on) {
  clearInterval(player);
  player = null;
  if (on && END > 0) {
    view.following = true;
    if (!replaying()) setTime(0);
    // A replay of any size lasts about 20 seconds at most.
    const pause = clamp(20_000 / END, 50, 450);
    const stride = Math.max(1, Math.round((END * pause) / 20_000));
    player = setInterval(() => {
      setTime(view.time + stride);
      if (!replaying()) setPlaying(false);
    }, pause);
  }
  fill(byId("play"), icon(player ? "pause" : "play")).ariaLabel = player ? "Pause the replay" : "Play the replay";
}

function seek(time) {
  setPlaying(false);
  view.following = true;
  setTime(time);
}

slider.max = END;
slider.disabled = byId("play").disabled = END === 0;
slider.oninput = () => seek(slider.valueAsNumber);
