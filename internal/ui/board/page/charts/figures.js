// What each figure is called, and where its chart goes.
import { naturally } from "../format.js";

/** @typedef {{figure: string, title: string, hint: string, main: boolean}} Panel */

/** In the order of the charts. @type {Map<string, string[]>} */
const names = new Map(Object.entries({
  mean_return: ["Training return", "The mean over recent lives, which explore, in the world's own units"],
  wins_against_random: ["Wins against a random player", "The share of games won, from 0 to 1"],
  imitation_loss: ["Imitation loss", "On the steps that it learns from"],
  eval_return: ["Evaluation return", "The mean over the episodes of an evaluation"],
  held_out_loss: ["Held-out loss", "On steps that it does not learn from"],
  mean_length: ["Length of a life", "The mean steps of recent lives"],
  entropy: ["Entropy", "How undecided the policy is"],
  explained_variance: ["Explained variance", "1 is a perfect critic, and 0 one that knows nothing"],
  value_loss: ["Value loss"],
  policy_loss: ["Policy loss"],
  mean_value: ["Mean value", "The return that the critic expects"],
  kl: ["KL divergence", "How far each update moves the policy"],
  clip_fraction: ["Clip fraction", "The share of steps on which the ratio was clipped"],
  noise: ["Action noise", "The mean spread of continuous actions, on a scale of -1 to 1"],
  epsilon: ["Epsilon", "The chance of a random action"],
  temperature: ["Temperature", "The weight of entropy"],
  gradient_norm: ["Gradient norm", "Before clipping"],
  learning_rate: ["Learning rate"],
  replay_size: ["Replay buffer"],
  episodes: ["Lives ended"],
}));
const order = [...names.keys()];
const rank = (/** @type {string} */ name) => (names.has(name) ? order.indexOf(name) : order.length);

/** @param {Set<string>} figures @returns {{title: string, panels: Panel[]}[]} */
export function sections(figures) {
  const under = (/** @type {string} */ prefix) => [...figures].filter((f) => f.startsWith(prefix)).map((f) => f.slice(prefix.length)).sort(naturally);
  const groups = [...Map.groupBy(under("group/"), (f) => f.slice(0, f.lastIndexOf("/")))].map(([group, own], _, all) => ({
    title: all.length > 1 || group !== "default" ? `Group ${group}` : "",
    panels: own.map((f) => f.slice(group.length + 1)).sort((a, b) => rank(a) - rank(b)).map((name, i) => {
      const [title, hint = ""] = names.get(name) ?? [name];
      return { figure: `group/${group}/${name}`, title, hint, main: i === 0 };
    }),
  }));
  /** @param {string} prefix @param {string} hint */
  const plain = (prefix, hint) => under(prefix).map((name) => ({ figure: prefix + name, title: name, hint, main: false }));
  const world = [...plain("world/", "A number that the world reports"), ...plain("counts/", "The total of an event that the world counts")];
  return [...groups, { title: "The world's own numbers", panels: world }].filter((section) => section.panels.length);
}
