// Sends one mail to the port that it is given.
const nodemailer = require("nodemailer");

const [port, tls] = process.argv.slice(2);
const login = tls && { requireTLS: true, auth: { user: "shop", pass: "shop-password" } };
nodemailer
  .createTransport({ host: "localhost", port: Number(port), ...login })
  .sendMail({ from: "shop@example.test", to: "ada@example.test", subject: "Receipt", text: "You paid" });
