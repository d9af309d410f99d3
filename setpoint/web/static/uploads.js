// Putting a file in the folder. One of the same name is replaced only if the engineer says so.
import { ask } from "./client.js";
import { h } from "./dom.js";
import { complain, refresh, state, update } from "./state.js";

const ACCEPTED = ".csv,.tsv,.txt,.xlsx,.xlsm,.xls,.ods,.parquet";
const MOST_MEGABYTES = 50;

async function upload(file, then, choice = {}) {
  update({ uploading: file.name, notice: null });
  try {
    if (file.size >= MOST_MEGABYTES * 2 ** 20) {
      throw new Error(
        `${file.name} is over ${MOST_MEGABYTES} MB, the most that can be sent. Copy it into the server’s folder.`,
      );
    }
    const body = new FormData();
    body.append("file", file);
    const { name } = await ask("tables", { body, query: { scenario: state.route.scenario, ...choice } });
    refresh();
    then(name);
  } catch (error) {
    if (error.status !== 409) return complain(error);
    const options = [
      ["Replace it", () => upload(file, then, { replaces: error.version })],
      ["Keep both", () => upload(file, then, { keep_both: true })],
    ];
    update({ notice: { text: error.message, options } });
  } finally {
    update({ uploading: "" });
  }
}

// The bytes are taken at once: a browser refuses to send a file that has been saved again since it was picked.
function take(file, then) {
  const unreadable = () => complain(new Error(`${file.name} can’t be read. If it is open in Excel, close it.`));
  file?.arrayBuffer().then((bytes) => upload(new File([bytes], file.name), then), unreadable);
}

export function dropZone(label, help, then) {
  const onchange = ({ target }) => {
    take(target.files[0], then);
    target.value = "";
  };
  const ondrop = (event) => take(event.dataTransfer.files[0], then);
  return h(
    "label",
    { class: help ? "drop large" : "drop", ondrop },
    h("input", { type: "file", accept: ACCEPTED, "aria-label": label, onchange }),
    h("b", {}, state.uploading ? `Sending ${state.uploading}…` : label),
    help && h("span", {}, help),
  );
}

// A file that is dropped anywhere else would take the browser away from the page.
for (const name of ["dragover", "drop"]) {
  addEventListener(name, (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
}
