// Checks each object in the named files against the schema of its kind.
import { readFileSync } from "node:fs";
import { parseAllDocuments } from "yaml";

for (const file of process.argv.slice(2)) {
  for (const document of parseAllDocuments(readFileSync(file, "utf8"))) {
    if (document.errors.length > 0) throw document.errors[0];
    const object = document.toJS();
    const kinds = await import(`kubernetes-models/${object.apiVersion}`);
    new kinds[object.kind](object).validate();
    console.log(`${object.kind} ${object.metadata.name} is valid`);
  }
}
