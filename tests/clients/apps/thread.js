// One component, which the server renders and the browser hydrates.
globalThis.Thread = function Thread({ comments }) {
  const h = React.createElement;
  const [likes, setLikes] = React.useState(0);
  const [isHydrated, setHydrated] = React.useState(false);
  React.useEffect(() => setHydrated(true), []);
  return h(
    "main",
    null,
    h("h1", null, "The garden club"),
    h("button", { disabled: !isHydrated, onClick: () => setLikes(likes + 1) }, "Likes: ", likes),
    // A new key makes React draw the list again, from its data.
    h("ul", { key: likes }, comments.map(({ author, text }, key) => h("li", { key }, h("b", null, author), ": ", text))),
  );
};
