"""English word lists for the analyzer."""

_STOP_WORDS = """
a about above after again against all also am an and any are aren't as at be because been before
being below between both but by can can't cannot could couldn't did didn't do does doesn't doing
don't done during each either for from further had hadn't has hasn't have haven't having he her
here hers herself him himself his how i i'd i'll i'm i've if in into is isn't it its itself just
let me might more most must my myself no nor not of off on once only or other our ours ourselves
out over own please same shall she should shouldn't so some such than that the their theirs them
themselves then there these they they're they've this those through to too under until up us very
was wasn't we we'll we're we've were weren't what when where whether which while who whom whose why
will with won't would wouldn't you you'll you're you've your yours yourself yourselves
"""

# A stemmer only strips suffixes, so it cannot see that "wrote" and "write" are one word.
# Forms that are also common words of their own ("left", "bit", "rose") are not listed.
_IRREGULAR = """
become:became begin:began,begun break:broke,broken bring:brought build:built buy:bought
catch:caught child:children choose:chose,chosen come:came deal:dealt draw:drew,drawn
drive:drove,driven eat:ate,eaten fall:fell,fallen feel:felt fight:fought find:found fly:flew,flown
forget:forgot,forgotten freeze:froze,frozen get:got,gotten give:gave,given go:went,gone,goes
grow:grew,grown hang:hung hear:heard hide:hid,hidden hold:held index:indices keep:kept
know:knew,known lead:led learn:learnt lose:lost make:made man:men matrix:matrices mean:meant
meet:met mouse:mice override:overrode,overridden overwrite:overwrote,overwritten pay:paid
rebuild:rebuilt rerun:reran rewrite:rewrote,rewritten ride:rode,ridden run:ran say:said
see:saw,seen sell:sold send:sent show:shown sing:sang,sung sit:sat sleep:slept speak:spoke,spoken
spend:spent stand:stood steal:stole,stolen swim:swam take:took,taken teach:taught tell:told
think:thought throw:threw,thrown understand:understood wake:woke,woken wear:wore,worn woman:women
write:wrote,written
"""

STOP_WORDS = frozenset(_STOP_WORDS.split())

BASE_FORMS = {
    form: base
    for base, _, forms in (entry.partition(":") for entry in _IRREGULAR.split())
    for form in forms.split(",")
}

# The sets below hold stems.
FIRST_PERSON = frozenset({"i", "i'm", "i've", "me", "my", "we", "we're", "we've", "our"})
_TIME_WORDS = """
yesterday today tonight tomorrow ago last next recent sinc week weekend month year
monday tuesday wednesday thursday friday saturday sunday
"""
TIME_WORDS = frozenset(_TIME_WORDS.split())
# All that is left of "what did we work on yesterday?" once its date is taken out.
ACTIVITY_WORDS = STOP_WORDS | {"work", "happen", "chang", "go", "get", "activ", "session", "show"}
