export async function admitPage() {
  return document.createElement("div");
}
