// Package console tests the web console and the try-it page in headless
// Chromium, against the real relay and plugin.
//
// The tests need Chromium (on PATH, or named by UNSAY_CHROMIUM) and axe-core
// (npm ci, in this folder). Without them they skip, unless CI is set. With
// UNSAY_SCREENSHOTS naming a folder, they save there each state that they inspect.
// The main path also needs nginx, and Firefox (firefox-esr, or named by UNSAY_FIREFOX).
// With UNSAY_GALLERY naming a folder, TestGallery saves every page, with 2,000 patients.
package console
