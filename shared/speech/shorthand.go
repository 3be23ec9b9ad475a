package speech

import "strings"

// setting is where an abbreviation must stand to count as one.
type setting uint8

const (
	anywhere   setting = iota // it is no word, name or initials
	inCapitals                // or with dots, or beside a dose
	inDosing                  // only beside a dose or other shorthand
)

type shorthand struct {
	rule     string
	setting  setting
	meanings []string
}

// shorthands gives each abbreviation every meaning that it has in directions.
var shorthands = func() map[string]shorthand {
	all := map[string]shorthand{}
	add := func(rule string, where setting, entries string) {
		for entry := range strings.SplitSeq(entries, ";") {
			keys, meanings, _ := strings.Cut(entry, "=")
			for key := range strings.FieldsSeq(keys) {
				all[key] = shorthand{rule, where, strings.Split(strings.TrimSpace(meanings), "|")}
			}
		}
	}
	add("eye_or_ear", anywhere, "od = once a day|right eye")
	add("eye_or_ear", inCapitals, "os = left eye; ou = both eyes; ad = right ear; au = both ears")
	add("ambiguous_abbreviation", anywhere, `hs = at bedtime|half strength; qhs = every night at bedtime; tiw = three times a week; biw = twice a week;
		sc s/c = under the skin; d/c = stop|discharge; qn = every night; dcd = stopped|discharged`)
	add("ambiguous_abbreviation", inCapitals, "sq = under the skin")
	add("ambiguous_abbreviation", inDosing, `dc = stop|discharge; ud = as directed|unit dose; ss = half|sliding scale; bt = at bedtime|for breakthrough pain;
		inh = by inhaler|isoniazid; pv = into the vagina; mr = modified-release|may repeat; ext = on the skin|extended-release; dr = delayed-release`)
	add("jargon", anywhere, `bd bds = twice a day; tds tid = three times a day; qds qid = four times a day; prn = when needed; po = by mouth;
		nocte noct = at night; qam = every morning; qpm = every evening; qh qhr qhour = every hour; qqh = every 4 hours; qac = before every meal; qpc = after every meal;
		qday qdaily = daily; qweek qwk qweekly qw = once a week; qmonth qmo qmonthly = once a month; qnight qnightly qnoc qbedtime = every night;
		qmorning = every morning; qevening = every evening; qow = every other week; eod qad = every other day; achs qachs = before meals and at bedtime;
		bidac = twice a day before meals; bidpc = twice a day after meals; tidac = three times a day before meals; tidpc = three times a day after meals;
		bidprn = twice a day when needed; tidprn = three times a day when needed; qidprn = four times a day when needed;
		subq subcut subcu sqq subc = under the skin; subling = under the tongue; mdd = maximum daily dose; nte = not more than; mdu utd = as directed;
		nbm npo = nothing to eat or drink; gtt = drop; gtts = drops; neb nebs = by nebuliser; supp supps = suppository; susp = liquid; soln = solution;
		oint ung = ointment; inj = inject|injection; amps = ampoules; elix = elixir; syr = syrup|syringe; pess = pessary; crm = cream; loz = lozenge;
		mdi = inhaler; odt = tablet that melts in the mouth; otc = from the shop or pharmacy, without a prescription; hrly = hourly; wkly = weekly; dly = daily;
		w/ = with; w/o w/out = without; w/in = within; c/o = reporting|care of; n/v = nausea or vomiting; f/u = follow-up; s/p = after; r/v = review; b/l = on both sides; s/l = under the tongue;
		p/o = by mouth; i/m = into a muscle; i/v = into a vein; s/e = side effects; mwf = Monday, Wednesday and Friday;
		htn = high blood pressure; abx = antibiotics; apap = paracetamol|acetaminophen; hctz = hydrochlorothiazide; mtx = methotrexate; ntg = nitroglycerin;
		sx = symptoms|surgery; tx = treatment; rx = prescription; hx = history; dx = diagnosis; tbc = to be confirmed; tbd = to be decided;
		lle = left leg; rle = right leg; lue = left arm; arom = active movement; aarom = assisted movement;
		thr tha = hip replacement; tkr tka = knee replacement; slr = straight leg raise; oob = out of bed; adls = daily activities; rtc = return to clinic`)
	add("jargon", inCapitals, `bid = twice a day; stat = at once; sob = shortness of breath; rom = range of movement; sl = under the tongue; rue = right arm; ble = both legs`)
	add("jargon", inDosing, `om mane = every morning; ac = before meals; pc = after meals; im = into a muscle; iv = into a vein; pr = into the back passage;
		sos = if needed; aa aaa = to the affected area; ea = each; tk = take; sig = directions; disp = supply; qty = quantity; alt = alternate; noc = at night;
		ec e/c = gastro-resistant; sr xl xr er m/r = modified-release; cr = modified-release|cream; td = through the skin; ngt = by the nose tube;
		lib = as you wish; wf = with food; asa = aspirin; ii = 2; iii = 3; pf pfs = puffs; sol = solution; appl = apply; tbl = tablet|tablespoon`)
	return all
}()
