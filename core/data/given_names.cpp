// Common names of many countries, without accents. Most of those that are also everyday words, such
// as Rose, Will and Brown, are left out.

#include "core/data/personal_details.h"

#include <QSet>

namespace understudy {
namespace {

QSet<QString> setOf(const QString& words) {
    const QStringList list = words.split(' ', Qt::SkipEmptyParts);
    return {list.begin(), list.end()};
}

QString plainForm(const QString& word) {
    QString plain = word.section('-', 0, 0).normalized(QString::NormalizationForm_D).toLower();
    return plain.removeIf([](QChar c) { return c.isMark(); });
}

} // namespace

bool isGivenName(const QString& word) {
    static const QSet<QString> names = setOf(
        "aaliyah aarav aaron abdul abdullah abel abigail ada adam aditya adrian adriana agnes "
        "agnieszka ahmad ahmed aidan aiko aisha ajay akira alan albert alberto alejandra "
        "alejandro aleksandr alessandro alex alexa alexander alexandra alexandre alexei alexis "
        "alfie alfred ali alice alicia alina alison allen allison alma alvaro alyssa amanda amara "
        "amelia amina amir amit amy ana anastasia anders andre andrea andreas andrei andres "
        "andrew andrzej andy angela angelica anil anita anja anjali ann anna anne annette annie "
        "anthony antoine anton antonio arjun arnold arthur arun asha ashley astrid audrey ava "
        "ayesha ayse bao barbara barry beatrice beatriz becky ben benjamin bernard bernd beth "
        "bethany betty beverly bianca bilal birgit bjorn bob bobby bonnie boris bradley brandon "
        "brenda brett brian bridget brittany bruce bruno bryan caleb cameron camila camille carl "
        "carla carlo carlos carmen carol carole caroline carolyn carrie cassandra catherine cathy "
        "cecilia cem chad charles charlie charlotte chen cheryl chiara chidi chloe chris "
        "christina christine christoph christopher cindy claire clara clarence claude claudia "
        "cody colin connie connor courtney craig cristina curtis cynthia dale dan dana daniel "
        "daniela danielle danny darren dave david debbie deborah debra deepak denis denise dennis "
        "derek diana diane diego dieter dimitri divya dmitri dmitry dolores dominic donald donna "
        "doris dorothy douglas dov dustin dylan eddie edgar edith edna eduardo edward edwin efe "
        "eileen ekaterina elaine eleanor elena eli elias elif elijah elisa elisabeth elizabeth "
        "ella ellen elsa emil emilia emily emma emmanuel emre enrique eric erica erik erika erin "
        "ernest esther ethan ethel eugene eva evan evelyn ewa fabio farah fatima fatma fay "
        "federico felipe felix fernanda fernando fiona frances francesca francesco francis "
        "francisco francois frank fred frederick freya gabriel gabriela gabriele gail gareth gary "
        "gavin geoffrey george gerald gerard gerhard gina giovanni giulia giuseppe gladys glen "
        "glenn gloria gordon grace graham greg gregory greta guillermo gus gustavo hal hamza hana "
        "hannah hans harold harry haruto hassan heather hector heidi heike helen helena helga "
        "henri henrik henry hiroshi holly howard hugh hugo hussein ian ibrahim ida igor imran "
        "ines ingrid irene irina isaac isabel isabella isabelle isla ismail ivan jack jacob "
        "jacqueline jacques jaime jake jakub james jamie jan jane janet janice jared jasmine "
        "jason javier jean jeanne jeff jeffrey jennifer jenny jens jeremy jerome jerry jesse "
        "jessica jesus jill jim jimmy jing joan joanna joanne joao joe joel johan johann johanna "
        "johannes john johnny jon jonas jonathan jorge jose josef joseph josephine josh joshua "
        "joyce juan juana judith judy julia julian julie julio jun jurgen justin karen karim "
        "karin karl katarzyna kate katherine kathleen kathryn kathy katie katrin kayla keith "
        "kelly ken kenji kenneth kevin khalid kim kimberly kiran klaus kofi krishna kristen "
        "kristin krzysztof kwame kyle lakshmi larry lars laura lauren laurent laurie lawrence "
        "layla lea leah lena leo leon leonard leonardo leslie lewis liam lillian lily linda "
        "lindsay lisa logan lois lorenzo lori lorraine louis louise luc luca lucas lucia lucy "
        "luigi luis luisa lukas luke lydia lynn madison magdalena mahmoud malcolm manuel manuela "
        "marc marcel marcia marco marcos marcus marek margaret maria mariam marian marie marilyn "
        "marina mario marion marjorie mark marko markus marta martha martin martina marvin mary "
        "maryam mateo matteo matthew matthias maureen maurice maya megan mehmet mei melanie "
        "melissa melvin mia michael michel michele michelle miguel mike mikhail mildred ming "
        "miriam mohamed mohammad mohammed molly monica monika muhammad mustafa nadia nancy naomi "
        "natalia natalie natasha nathalie nathan nathaniel neha neil ngozi nguyen nicholas nick "
        "nicola nicolas nicole nigel nikhil nikita nikolai nina noah nora norma norman olga "
        "oliver olivia olivier omar oscar owen pablo pamela paolo pascal patricia patrick paul "
        "paula pauline pawel pedro peggy peter petra philip philippe phillip phyllis pierre piotr "
        "pooja priya rachel rafael rahul raj rajesh ralph ramon randy raul ravi raymond rebecca "
        "regina renate rene renee rhonda ricardo richard rick ricky rita robert roberta roberto "
        "robin rodney rodrigo roger rohan roland ron ronald rosa rosemary roy ruben russell ruth "
        "ryan sabine sabrina sakura sally salma salvador sam samantha samir samuel sandra sanjay "
        "sara sarah scott sean sebastian sergei sergey sergio seth shane shannon sharon shawn "
        "sheila sherry shirley silvia simon simone sofia sonia sophia sophie stacy stanley stefan "
        "stefano stella stephanie stephen steve steven stuart sue sunil sunita suresh susan "
        "susana susanne suzanne sven svetlana sylvia takashi tamara tammy tanya tara tariq "
        "tatiana teresa terry theo theodore theresa thierry thomas tiffany tim timothy tina "
        "tobias todd tom tomas tomasz tommy tony tracy travis trevor troy tyler ursula uwe "
        "valentina valerie vanessa vera veronica victor victoria vijay vikram viktor vincent "
        "vivian vladimir walter wanda warren wayne wei wendy werner wesley william willie "
        "wolfgang xavier xin yasmin yolanda yuki yuri yusuf yvonne zachary zainab zeynep zoe ");
    return names.contains(plainForm(word));
}

bool isSurname(const QString& word) {
    static const QSet<QString> names = setOf(
        "adams ahmed anderson bernard chen clark davies davis dubois edwards evans fernandez "
        "fischer garcia gonzalez harris hernandez hughes ivanov jackson johnson jones khan kim "
        "kowalski kumar lee lewis li liu lopez martinez meyer miller moore muller murphy nguyen "
        "nowak patel perez roberts robinson rodriguez rossi sanchez santos sato schmidt schneider "
        "sharma silva singh smith suzuki tanaka taylor thompson walker wang weber williams wilson "
        "wright zhang ");
    return names.contains(plainForm(word));
}

} // namespace understudy
