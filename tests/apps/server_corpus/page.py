"""The one page of every server in this corpus. It says "Saved" whatever the server did."""

PAGE = """<!doctype html><link rel="icon" href="data:,"><button>Save</button><p></p>
<script>document.querySelector("button").onclick = async () => {
  await fetch(location.href, {method: "POST"});
  document.querySelector("p").append("Saved");
}</script>"""
