export async function protocolsPage() {
  return document.createElement("div");
}
