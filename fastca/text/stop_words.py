"""Words that carry grammar and no topic. Content words, however common, are not listed."""

ENGLISH_STOP_WORDS = frozenset(
    """
    a an the this that these those some any each every either neither no all both such other others
    another same own few many much more most less least several enough
    i me my mine myself we us our ours ourselves you your yours yourself yourselves he him his
    himself she her hers herself it its itself they them their theirs themselves one ones oneself
    someone somebody something anyone anybody anything everyone everybody everything nobody nothing
    none who whom whose which what whoever whichever whatever when where why how whenever wherever
    be am is are was were been being have has had having do does did doing done
    can cannot could may might must shall should will would ought
    aren't can't couldn't didn't doesn't don't hadn't hasn't haven't isn't mustn't needn't shan't
    shouldn't wasn't weren't won't wouldn't ain't
    about above across after against along among amongst around as at before behind below beneath
    beside besides between beyond by despite down during except for from in inside into near of off
    on onto out outside over per since through throughout till to toward towards under unless unlike
    until up upon via with within without
    and but or nor so yet if because although though while whilst whereas whether than then
    not also just only even very too quite rather still already again ever never always often
    sometimes usually almost once here there now thus hence therefore however moreover furthermore
    nevertheless otherwise instead else perhaps indeed whereby wherein thereof therein thereby
    eg ie etc vs cf et al
    """.split()  # noqa: SIM905
)

# As UniDic spells its lemmas: 為る is する, 居る is いる, 有る is ある.
JAPANESE_STOP_WORDS = frozenset(
    """
    為る 居る 有る 成る 言う 出来る 来る 行く 仕舞う 遣る 呉れる 貰う 下さる 頂く 致す 為さる 御座る
    置く 因る 於く つく 対する 関する 知れる 得る いらっしゃる 申す 無い
    事 物 者 為 所 時 様 訳 筈 侭 方 内 中 上 他 等 際 度 通り 積もり 風 辺 共 ため よう こと もの
    そんな こんな あんな どんな 同じ
    """.split()  # noqa: SIM905
)
