package quality

import (
	"slices"
	"strings"
	"testing"
)

// translations holds one skill in each language: what, when, then its
// introduction and two steps. A model wrote them.
var translations = map[string][5]string{
	"English": {"Matches supplier invoices against the ledger.", "Use when the user closes the month.",
		"Each supplier invoice has one entry in the ledger with the same amount. A second entry is a double payment, and the supplier owes it back.",
		"Export the open invoices of the month.", "Look up each invoice in the ledger by its number."},
	"Spanish": {"Concilia las facturas de proveedores con el libro mayor.", "Úsalo cuando el usuario cierre el mes.",
		"Cada factura de proveedor tiene un asiento en el libro mayor con el mismo importe. Un segundo asiento es un pago doble que el proveedor debe devolver.",
		"Exporta las facturas abiertas del mes.", "Busca cada factura en el libro mayor por su número."},
	"German": {"Gleicht Rechnungen von Lieferanten mit dem Hauptbuch ab.", "Verwenden, wenn der Nutzer den Monat abschließt.",
		"Jede Rechnung hat eine Buchung im Hauptbuch mit demselben Betrag. Eine zweite Buchung ist eine Doppelzahlung, die der Lieferant erstatten muss.",
		"Exportiere die offenen Rechnungen des Monats.", "Suche jede Rechnung im Hauptbuch nach ihrer Nummer."},
	"Russian": {"Сверяет счета поставщиков с главной книгой.", "Используйте, когда пользователь закрывает месяц.",
		"У каждого счета поставщика есть одна запись в главной книге на ту же сумму. Вторая запись означает двойную оплату, и поставщик должен её вернуть.",
		"Выгрузите открытые счета за месяц.", "Найдите каждый счет в главной книге по номеру."},
	"Chinese": {"将供应商发票与总账进行核对。", "当用户进行月末结账时使用。",
		"每张供应商发票在总账中都有一条金额相同的分录。第二条分录意味着重复付款，供应商必须退还。",
		"导出本月所有未结清的发票。", "按编号在总账中查找每张发票。"},
	"Japanese": {"仕入先の請求書を元帳と照合する。", "ユーザーが月次決算を行うときに使用する。",
		"仕入先の請求書には、元帳に同じ金額の仕訳が一つある。二つ目の仕訳は二重払いであり、仕入先が返金する。",
		"今月の未決済の請求書を出力する。", "各請求書を番号で元帳から探す。"},
	"Korean": {"공급업체 청구서를 원장과 대조합니다.", "사용자가 월말 결산을 할 때 사용합니다.",
		"각 공급업체 청구서에는 원장에 같은 금액의 항목이 하나 있습니다. 두 번째 항목은 이중 지급이며 공급업체가 돌려줘야 합니다.",
		"이번 달의 미결 청구서를 내보냅니다.", "각 청구서를 번호로 원장에서 찾습니다."},
	"Polish": {"Uzgadnia faktury dostawców z księgą główną.", "Użyj, gdy użytkownik zamyka miesiąc.",
		"Każda faktura dostawcy ma jeden zapis w księdze głównej na tę samą kwotę. Drugi zapis oznacza podwójną płatność, którą dostawca musi zwrócić.",
		"Wyeksportuj otwarte faktury z miesiąca.", "Znajdź każdą fakturę w księdze według numeru."},
}

func bodyIn(parts [5]string) string {
	return parts[2] + "\n\n1. " + parts[3] + "\n2. " + parts[4] + "\n\n```sh\nledger match --invoices march.csv\n```\n"
}

func TestEveryLanguageCanScoreFull(t *testing.T) {
	for name, parts := range translations {
		for _, header := range []string{withDescription(parts[0] + " " + parts[1]), goodHeader} {
			if result := run(t, newSkill(t, header+bodyIn(parts))); result.Score != 100 {
				t.Errorf("%s under %q: %v", name, header, codes(result))
			}
		}
	}
}

func TestMissingOccasionIsFoundOrLeftOut(t *testing.T) {
	for name, parts := range translations {
		want, score := descriptionNoWhen.code, 88
		if name == "Polish" {
			want, score = languageUnjudged.code, 100
		}
		result := run(t, newSkill(t, withDescription(parts[0])+bodyIn(parts)))
		if !slices.Equal(codes(result), []string{want}) || result.Score != score {
			t.Errorf("%s: got %d with %v, want %s", name, result.Score, codes(result), want)
		}
	}
}

func TestTranslationsWeighAlike(t *testing.T) {
	size := func(parts [5]string) float64 { return float64(tokensIn(strings.Join(parts[:], " "))) }
	for name, parts := range translations {
		if ratio := size(parts) / size(translations["English"]); ratio < 0.8 || ratio > 1.25 {
			t.Errorf("%s weighs %.2f of English", name, ratio)
		}
	}
}
