#include "scan/detect/role.h"

#include "scan/detect/name.h"

#include <pthread.h>

/* A name is folded and its words are joined. The longest ending that is listed decides, so
 * `billing_address` is an address and `mac_address` is not. A word after ^ must be the whole name.
 * Any other name may be a secret's. */
static const struct {
    enum role role;
    const char *endings;
} rows[] = {
    {ROLE_NONE, "macaddress walletaddress webaddress contractaddress serveraddress hostaddress "
                "bindaddress listenaddress baseaddress memoryaddress"},
    {ROLE_NUMBER,
     "id uuid guid version ver v build timestamp time at amount price total sku isbn ean "
     "upc barcode zip zipcode postcode ordernumber orderno invoicenumber tracking "
     "trackingnumber serial serialnumber"},
    {ROLE_ANY_NAME, "^name ^nom ^nombre ^nome ^naam displayname ^customer ^client ^patient "
                    "^employee ^contact ^person ^kunde"},
    {ROLE_NAME,
     "firstname lastname fullname givenname familyname middlename maidenname surname "
     "forename fname lname namefirst namelast namegiven namefamily namefull realname "
     "legalname customername patientname employeename contactname personname studentname "
     "membername holdername cardholder accountholder recipientname billingname "
     "shippingname vorname nachname prenom nomdefamille apellido apellidos cognome "
     "voornaam achternaam sobrenome"},
    {ROLE_ADDRESS, "address addr street streetname addressline adresse anschrift strasse strase "
                   "direccion indirizzo endereco adres ^rue ^calle"},
    {ROLE_BIRTH_DATE, "dob birthdate dateofbirth birthday birthdt born bornon geburtsdatum "
                      "geburtstag datedenaissance datenaissance fechadenacimiento fechanacimiento "
                      "datadinascita geboortedatum"},
    {ROLE_EMAIL, "email emails mail emailaddress mailaddress emailadresse courriel correo"},
    {ROLE_PHONE, "phone phones phonenumber phoneno phonenum telephone telephonenumber tel telno "
                 "mobile mobilenumber mobileno cell cellphone fax faxnumber msisdn contactnumber "
                 "contactno whatsapp telefon telefonnummer telefono telefone telefoon handy"},
    {ROLE_SSN, "ssn socialsecurity socialsecuritynumber socialsecurityno ssnumber"},
    {ROLE_CARD, "card cardnumber cardno cardnum creditcard ccnumber ccnum ^pan"},
    {ROLE_IBAN, "iban bankaccount"},
    {ROLE_IP, "ip ipv ipaddress ipaddr remoteaddr remoteaddress"},
};

enum { LETTERS_MAX = 64, WORDS_MAX = 7, SLOTS = 1024 };

static struct name_ending {
    uint64_t hash;
    enum role role;
    bool whole;
} endings[SLOTS];

static struct name_ending *slot_of(uint64_t hash)
{
    size_t slot = hash % SLOTS;
    while (endings[slot].hash && endings[slot].hash != hash)
        slot = (slot + 1) % SLOTS;
    return &endings[slot];
}

static void index_row(enum role role, const char *list)
{
    for (const char *at = list; *at; at += *at == ' ') {
        bool whole = *at == '^';
        struct slice word = {at + whole, strchrnul(at, ' ')};
        uint64_t hash = slice_hash(word);
        *slot_of(hash) = (struct name_ending){hash, role, whole};
        at = word.end;
    }
}

static void index_endings(void)
{
    for (size_t i = 0; i < COUNT(rows); i++)
        index_row(rows[i].role, rows[i].endings);
}

struct words {
    char letters[LETTERS_MAX];
    size_t length;
    uint64_t starts; /* a bit for each letter that starts a word */
};

/* Digits are left out, as in `address2`; so is a remark in brackets. */
static bool split_words(struct slice name, struct words *words)
{
    bool fresh = true;
    bool after_small = false;
    *words = (struct words){0};
    while (name.start < name.end && !(words->length && one_of(*name.start, "(["))) {
        bool capital = is(*name.start, UPPER);
        uint32_t code = slice_take(&name);
        uint32_t letter = char_fold(code);
        if (letter < 'a' || letter > 'z') {
            fresh |= code < 0x300 || code > 0x36f;
            continue;
        }
        if (words->length == LETTERS_MAX)
            return false;
        if (fresh ||
            (capital && (after_small || (name.start < name.end && is(*name.start, LOWER)))))
            words->starts |= 1ULL << words->length;
        words->letters[words->length++] = (char)letter;
        fresh = false;
        after_small = !capital;
    }
    return true;
}

enum role role_of(struct slice name)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, index_endings);
    struct words words;
    if (!split_words(name, &words) || __builtin_popcountll(words.starts) > WORDS_MAX)
        return ROLE_NONE;
    for (size_t at = 0; at < words.length; at++) {
        if (!(words.starts >> at & 1))
            continue;
        struct slice tail = {words.letters + at, words.letters + words.length};
        const struct name_ending *ending = slot_of(slice_hash(tail));
        if (ending->hash && (!ending->whole || !at))
            return ending->role;
    }
    return secret_role_of(name);
}

bool names_people(struct slice name)
{
    return slice_holds(name, "customer user people person patient employee contact member student "
                             "staff subscriber passenger guest kunde");
}
