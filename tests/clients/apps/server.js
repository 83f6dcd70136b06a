// Usage: node server.js PORT COMMENTS_AS_JSON. A React thread at /thread, and a socket.io room at /room.
const fs = require("fs");
const http = require("http");
const { renderToString } = require("react-dom/server");
const { Server } = require("socket.io");

globalThis.React = require("react");
require("./thread.js");

const props = { comments: JSON.parse(process.argv[3]) };
const scripts = {
  "/react.js": "node_modules/react/umd/react.development.js",
  "/react-dom.js": "node_modules/react-dom/umd/react-dom.development.js",
  "/thread.js": "thread.js",
};
const pages = {
  "/thread": `<!doctype html><html lang="en"><title>The garden club</title>
    <div id="root">${renderToString(React.createElement(Thread, props))}</div>
    <script>window.props = ${JSON.stringify(props)}</script>
    ${Object.keys(scripts).map((path) => `<script src="${path}"></script>`).join("")}
    <script>ReactDOM.hydrateRoot(document.getElementById("root"), React.createElement(Thread, props))</script>`,
  "/room": `<!doctype html><title>The class's room</title><ul></ul>
    <script src="/socket.io/socket.io.js"></script>
    <script>
      const socket = io({ transports: location.hash.slice(1).split(",") });
      const show = (text) => document.querySelector("ul").appendChild(document.createElement("li")).append(text);
      socket.on("said", ({ text }) => show(text));
      socket.on("disconnect", () => show("Disconnected"));
    </script>`,
};

const server = http.createServer(({ url }, reply) => {
  reply.setHeader("Content-Type", `text/${scripts[url] ? "javascript" : "html"}; charset=utf-8`);
  reply.end(scripts[url] ? fs.readFileSync(scripts[url]) : pages[`/${url.split("/")[1]}`]);
});
const room = new Server(server);
room.on("connection", (member) => member.on("say", (text) => room.emit("said", { from: member.id, text })));
server.listen(Number(process.argv[2]), "127.0.0.1");
