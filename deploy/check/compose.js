// Checks that each image tag in a Compose file is built once, and that no service pulls a tag that another builds.
import { readFileSync } from "node:fs";
import { parse } from "yaml";

const file = process.argv[2];
const { services } = parse(readFileSync(file, "utf8"), { merge: true });
const servicesByImage = Map.groupBy(Object.keys(services), (name) => services[name].image ?? name);

for (const [image, names] of servicesByImage) {
  const builders = names.filter((name) => services[name].build);
  if (builders.length > 1) {
    throw new Error(`${file}: the services ${builders.join(", ")} all build the tag ${image}. Keep 'build' on one.`);
  }
  const pullers = names.filter((name) => !services[name].build && services[name].pull_policy !== "never");
  if (builders.length === 1 && pullers.length > 0) {
    throw new Error(`${file}: the services ${pullers.join(", ")} would pull ${image}. Set 'pull_policy: never'.`);
  }
}
console.log(`${file} builds each tag once`);
