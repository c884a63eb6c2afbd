// What each figure is called, and where its chart goes.
import { naturally } from "../format.js";

/** @typedef {{figure: string, title: string, hint: string, main: boolean}} Panel */

/** In the order of the charts. @type {Map<string, string[]>} */
const names = new Map(Object.entries({
  rating: ["Elo rating", "From its matches against its past selves. It began at 0"],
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
  exploration: ["Exploration", "The weight of the extra exploring while rewards are rare, from 0 to 1"],
  gamma: ["Discount", "As gamma=auto has chosen it"],
  temperature: ["Temperature", "The weight of entropy"],
  gradient_norm: ["Gradient norm", "Before clipping"],
  learning_rate: ["Learning rate"],
  replay_size: ["Replay buffer"],
  episodes: ["Lives ended"],
}));
const order = [...names.keys()];
const rank = (/** @type {string} */ name) => (names.has(name) ? order.indexOf(name) : order.length);

/** A parameter's figures, in the order of the charts. @type {Map<string, string[]>} */
const parameterNames = new Map(Object.entries({
  lesson: ["lesson", "The lesson in which new episodes begin, from 1"],
  value: ["value", "Its value, or the mean of a Gaussian"],
  low: ["low end", "The least that is drawn"],
  high: ["high end", "The most that is drawn"],
  return: ["return in its lesson", "The mean over recent lives that began in the lesson"],
  return_at_low: ["return at its low end", "The mean over the recent lives that tested that end"],
  return_at_high: ["return at its high end", "The mean over the recent lives that tested that end"],
}));

/** @param {string[]} figures Each is a parameter's name, a slash and the figure's own. @returns {Panel[]} */
function parameterPanels(figures) {
  const parameters = new Set(figures.map((f) => f.slice(0, f.lastIndexOf("/"))));
  return [...parameters].flatMap((parameter) => [...parameterNames].filter(([name]) => figures.includes(`${parameter}/${name}`))
    .map(([name, [title, hint]]) => ({ figure: `parameters/${parameter}/${name}`, title: `${parameter}: ${title}`, hint, main: false })));
}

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
  const parameters = { title: "Parameters", panels: parameterPanels(under("parameters/")) };
  return [...groups, parameters, { title: "The world's own numbers", panels: world }].filter((section) => section.panels.length);
}
