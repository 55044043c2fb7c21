#import "../style.typ": *
#show: sample.with(paper: "a4", lang: "tr", header: [Tarım ve doğa yazıları], number: 15)

= Çayın Bahçeden Bardağa Yolculuğu

Çay bitkisi ılıman iklimi, bol yağışı ve asitli toprağı sever. Bu yüzden çay bahçeleri çoğunlukla denize bakan dik
yamaçlarda kurulur. İlk hasat mayıs ayında başlar ve sonbahara kadar genellikle üç kez ürün alınır. En iyi çay,
sürgünün ucundaki tomurcuk ile hemen altındaki iki körpe yapraktan elde edilir.

== İşleme aşamaları

Toplanan yapraklar bekletilmeden fabrikaya götürülür. Siyah çay üretimi dört temel aşamadan oluşur:

- Soldurma sırasında yapraklar suyunun bir bölümünü kaybeder ve yumuşar.
- Kıvırma işlemi hücreleri parçalar, böylece öz su dışarı çıkar.
- Oksidasyon ile yeşil renk bakır kırmızısına döner ve koku gelişir.
- Kurutma, nemi düşürerek ürünün uzun süre saklanmasını sağlar.

== Demleme ve saklama

İyi bir çay için kireci az, taze su kullanılmalıdır. Kaynayan su demlikteki çayın üzerine dökülür ve kısık ateşte
yaklaşık on beş dakika beklenir. Süre uzadıkça çayın tadı acılaşır. Işık ve nem kuru çayın kokusunu bozduğu için
çay, ağzı sıkıca kapanan bir kutuda saklanmalıdır. Şeker eklenip eklenmeyeceği ise içenin zevkine bağlıdır.
