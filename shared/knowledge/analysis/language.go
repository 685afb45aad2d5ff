package analysis

import (
	"strings"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/arabic"
	"github.com/blevesearch/snowballstem/danish"
	"github.com/blevesearch/snowballstem/dutch"
	"github.com/blevesearch/snowballstem/english"
	"github.com/blevesearch/snowballstem/finnish"
	"github.com/blevesearch/snowballstem/french"
	"github.com/blevesearch/snowballstem/german"
	"github.com/blevesearch/snowballstem/hungarian"
	"github.com/blevesearch/snowballstem/italian"
	"github.com/blevesearch/snowballstem/norwegian"
	"github.com/blevesearch/snowballstem/portuguese"
	"github.com/blevesearch/snowballstem/romanian"
	"github.com/blevesearch/snowballstem/russian"
	"github.com/blevesearch/snowballstem/spanish"
	"github.com/blevesearch/snowballstem/swedish"
	"github.com/blevesearch/snowballstem/turkish"
)

// Language returns the code of the analyzer for a BCP 47 tag. A language without a
// stemmer gets "", whose analyzer only folds case and accents.
func Language(tag string) string {
	code, _, _ := strings.Cut(strings.ToLower(tag), "-")
	if _, ok := languages[code]; !ok {
		return ""
	}
	return code
}

// Guess returns the code of the language whose common words a text uses most. English wins a tie.
func Guess(text string) string {
	words := Words(text)
	best, most := "en", 0
	for _, code := range []string{"en", "pt", "es", "fr", "it", "de"} {
		a, n := For(code), 0
		for _, word := range words {
			if a.Common(word) {
				n++
			}
		}
		if n > most {
			best, most = code, n
		}
	}
	return best
}

type language struct {
	stem func(*snowballstem.Env) bool
	// bare means that people often leave the accents out. They are then folded before
	// stemming, so that a word has one term however it is typed.
	bare bool
	// endings give a bare word back the accents by which the stemmer knows a suffix, and
	// undo plurals that it does not know. The first that matches applies.
	endings [][2]string
	// common lists, folded and between spaces, the words that queries are searched without.
	common string
}

func (l language) respell(word string) string {
	for _, e := range l.endings {
		if root, ok := strings.CutSuffix(word, e[0]); ok && len(root) >= 2 {
			return root + e[1]
		}
	}
	return word
}

// The keys are stored with every document.
var languages = map[string]language{
	"en": {
		stem: english.Stem, bare: true,
		common: " a about an and any are as at be been by can could did do does for from had has have he her his how i if in into is its" +
			" many me much my of on or our s she should t than that the their them there these they this those to was we were" +
			" what when where which who whom whose why will with would you your ",
	},
	"pt": {
		stem: portuguese.Stem, bare: true,
		endings: [][2]string{
			{"coes", "ção"}, {"cao", "ção"}, {"oes", "ão"}, {"aos", "ão"}, {"ao", "ão"},
			{"aveis", "ável"}, {"avel", "ável"}, {"iveis", "ível"}, {"ivel", "ível"},
			{"encias", "ência"}, {"encia", "ência"}, {"ancias", "ância"}, {"ancia", "ância"},
			{"ais", "al"}, {"eis", "el"}, {"ns", "m"},
		},
		common: " a ao aos as com como da das de do dos e ela elas ele eles em era essa esse esta este eu foi foram ha isso me meu minha" +
			" na nas no nos o onde os ou para pela pelo por porque pra quais qual quando quantas quanto quantos que quem" +
			" sao se ser seu sua tem um uma voce voces ",
	},
	"es": {
		stem: spanish.Stem, bare: true,
		endings: [][2]string{{"cion", "ción"}, {"logias", "logía"}, {"logia", "logía"}, {"ias", "ías"}, {"ia", "ía"}, {"ian", "ían"}, {"io", "ió"}},
		common: " a al como con cual cuales cuando cuanta cuantas cuanto cuantos de del donde el en era es esa ese esta este fue fueron" +
			" ha han hay la las le lo los me mi o para por que quien quienes se ser son su sus tiene tu un una usted y yo ",
	},
	"fr": {
		stem: french.Stem, bare: true,
		endings: [][2]string{{"ees", "é"}, {"ee", "é"}, {"ites", "ité"}, {"ite", "ité"}, {"ieres", "ière"}, {"iere", "ière"}},
		common: " a au aux avec c ce ces cette combien comment d dans de des du elle en est et etait il ils j je l la le les ma mes mon" +
			" ont ou par pour pourquoi qu quand que quel quelle quelles quels qui quoi s sa se ses sont sur t un une vous y ",
	},
	"it": {
		stem: italian.Stem, bare: true,
		endings: [][2]string{{"ita", "ità"}},
		common: " a al alla che chi come con cosa da dei del della delle di dove e gli ha hanno i il in l la le lo mi nel nella o per perche" +
			" qual quale quali quando quanti quanto si sono su un una uno ",
	},
	"de": {
		stem: german.Stem, bare: true,
		common: " am an auf aus bei das dem den der des die ein eine einem einen einer es fur gibt hat ich im in ist mit oder sich sie sind und" +
			" viele vom von wann war warum was welche welchem welchen welcher welches wer werden wie wird wo wurde wurden zu zum zur ",
	},
	"nl": {stem: dutch.Stem, bare: true},
	"ar": {stem: arabic.Stem},
	"da": {stem: danish.Stem},
	"fi": {stem: finnish.Stem},
	"hu": {stem: hungarian.Stem},
	"nb": {stem: norwegian.Stem},
	"no": {stem: norwegian.Stem},
	"ro": {stem: romanian.Stem},
	"ru": {stem: russian.Stem},
	"sv": {stem: swedish.Stem},
	"tr": {stem: turkish.Stem},
}
