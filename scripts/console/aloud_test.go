package console

import "testing"

// Headless Chromium has no voices, so these stand in for a device's.
const voices = `window.played = [];
	window.voices = [{lang: "en-GB", localService: false, default: true}, {lang: "en-US", localService: true}];
	window.SpeechSynthesisUtterance = class { constructor(text) { this.text = text; } };
	speechSynthesis.getVoices = () => window.voices;
	speechSynthesis.speak = ({text, voice}) => window.played.push(voice.lang + " " + text);
	return true;`

func TestHeardAsWrittenInThePreview(t *testing.T) {
	c := newClinic(t)
	b := c.physio()
	b.click("New instruction")
	b.fill("Topic", "DVT prevention")
	b.fill("Instruction", "Inject [DOSE] mg.")
	b.seeIn(".sign", "Fill in every blank first.")
	b.lacks("I have read the warnings")

	b.fill("Instruction", "Inject 40 mg.")
	b.click("At the next chance")
	b.seeIn(".preview", "Inject 40 mg.", "Aloud: Inject 40 milligrams.")
	b.inspect("edit-aloud")
	eval[bool](b, voices)
	b.click("Play aloud")
	b.until("the spoken form, in the voice that stays on this computer", `return played.join() === "en-US Inject 40 milligrams."`)
	eval[bool](b, `voices.pop(); return true`)
	b.click("Play aloud")
	b.see("no English voice of its own")

	b.click("Sign and publish")
	b.seeIn(card("dvt_prevention"), "DVT prevention", "Version 1 is published.")
	b.click("Change")
	b.see("Change: DVT prevention")
	b.fill("Title", "Blood clots & DVT")
	b.click("Sign and publish")
	b.seeIn(card("dvt_prevention"), "Blood clots & DVT", "Version 2 is published.")
}
