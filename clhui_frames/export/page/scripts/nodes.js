// The columns of any table of categories and products.

import { grouped } from "./data.js";
import { link } from "./dom.js";

export const nodeColumns = {
  name: { name: "name", heading: "Name", text: (node) => node.title, content: link },
  worth: {
    name: "worth",
    heading: "Value",
    text: (node) => node.utility,
    value: (node) => node.worth,
  },
  baskets: {
    name: "baskets",
    heading: "Baskets",
    text: (node) => grouped(node.baskets ?? 0),
    value: (node) => node.baskets,
  },
};
