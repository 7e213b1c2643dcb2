// Blocks an email address in any message, or masks it under action = "redact".
const email = regex(String.raw`[\w.+-]+@[\w-]+(\.[\w-]+)*\.[A-Za-z]{2,}`);

function check() {
  const first = email.mark("EMAIL");
  if (first) return `email address in ${place(first.start)}`;
}
