export async function findPage() {
  return document.createElement("div");
}
