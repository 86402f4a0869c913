// The subset of Spark SQL that expressions are written in. ExpressionParser runs this grammar in
// SLL mode, so every decision must need only a few tokens of lookahead.
grammar Sql;

options { caseInsensitive = true; }

// ExpressionLexer assigns this type to a WHEN that directly follows CASE, where it is never a name.
tokens { LEADING_WHEN }

@lexer::members {
/** Returns whether the last consumed character is a letter or a number in Unicode. */
private boolean isLetterOrNumber() {
  int category = Character.getType(_input.LA(-1));
  return Character.isLetterOrDigit(_input.LA(-1))
      || category == Character.LETTER_NUMBER
      || category == Character.OTHER_NUMBER;
}

/** Returns whether the last consumed character is a combining mark in Unicode. */
private boolean isMark() {
  int category = Character.getType(_input.LA(-1));
  return category == Character.NON_SPACING_MARK
      || category == Character.COMBINING_SPACING_MARK
      || category == Character.ENCLOSING_MARK;
}
}

standaloneExpression : expression EOF ;

// The content of the string in interval '1 hour 30 minutes'.
standaloneInterval : intervalPart+ EOF ;

// Operators, from the lowest precedence to the highest.

expression  : conjunction (OR conjunction)* ;
conjunction : negation (AND negation)* ;
negation    : NOT* predicate ;
predicate   : sum (comparison | isTest | inTest | betweenTest | likeTest)? ;
sum         : product ((PLUS | MINUS | CONCAT) product)* ;
product     : unary ((STAR | SLASH | PERCENT | DIV) unary)* ;

// This NOT applies after an operator, as in a = not b. A leading NOT belongs to negation.
unary       : NOT? signs+=(PLUS | MINUS)* primary ;

comparison  : operator=(EQUAL | NOT_EQUAL | NULL_SAFE_EQUAL | INEQUALITY) sum ;
isTest      : IS NOT? (value=(NULL | TRUE | FALSE) | DISTINCT FROM sum) ;
inTest      : NOT? IN list ;
betweenTest : NOT? BETWEEN bound AND bound ;
bound       : sum comparison? ;
likeTest    : NOT? operator=(LIKE | ILIKE) sum (ESCAPE sum)? ;

primary : list | caseExpression | call | unitCall | interval | literal | column ;

caseExpression
  : CASE (LEADING_WHEN | expression WHEN) expression THEN expression
    (WHEN expression THEN expression)* (ELSE expression)? END
  ;

// A cast is a call whose second argument is a data type. ExpressionCompiler rejects other uses.
call         : functionName LEFT_PAREN arguments? RIGHT_PAREN ;
list         : LEFT_PAREN arguments RIGHT_PAREN ;
arguments    : expression (COMMA expression | AS dataType)* ;
dataType     : name=. (LEFT_PAREN precision=. (COMMA scale=.)? RIGHT_PAREN)? ;

unitCall     : UNIT_FUNCTION LEFT_PAREN (unitArgument arguments)? RIGHT_PAREN ;
unitArgument : ~RIGHT_PAREN COMMA ;

interval     : INTERVAL (intervalPart+ | STRING) ;
intervalPart : MINUS? amount=(NUMBER | STRING) unit=(TIME_UNIT | STRING | COMPLEX_NAME) ;

literal      : NUMBER | NULL | TRUE | FALSE | TIMESTAMP? STRING ;
column       : identifier | UNIT_FUNCTION | COMPLEX_NAME ;
functionName : identifier | NULL | TRUE | FALSE ;

// Only CASE, NOT, NULL, TRUE and FALSE are reserved. Any other keyword can name a column.
identifier
  : IDENTIFIER | AND | AS | BETWEEN | DISTINCT | DIV | ELSE | END | ESCAPE | FROM | ILIKE | IN
  | INTERVAL | IS | LIKE | OR | THEN | TIMESTAMP | TIME_UNIT | WHEN
  ;

// Keywords. ExpressionLexer.isWord relies on the token types from AND to IDENTIFIER being contiguous.

AND           : 'and' ;
AS            : 'as' ;
BETWEEN       : 'between' ;
CASE          : 'case' ;
DISTINCT      : 'distinct' ;
DIV           : 'div' ;
ELSE          : 'else' ;
END           : 'end' ;
ESCAPE        : 'escape' ;
FALSE         : 'false' ;
FROM          : 'from' ;
ILIKE         : 'ilike' ;
IN            : 'in' ;
INTERVAL      : 'interval' ;
IS            : 'is' ;
LIKE          : 'like' ;
NOT           : 'not' ;
NULL          : 'null' ;
OR            : 'or' ;
THEN          : 'then' ;
TRUE          : 'true' ;
WHEN          : 'when' ;
TIMESTAMP     : 'timestamp' | 'date' ;
UNIT_FUNCTION : 'timestampadd' | 'timestampdiff' ;
TIME_UNIT
  : (('micro' | 'milli')? 'second' | 'minute' | 'hour' | 'day' | 'week' | 'month' | 'quarter' | 'year') 's'?
  ;
IDENTIFIER    : WORD ;

// A name with backticks or dots, which is never a keyword.
COMPLEX_NAME  : NAME_PART ('.' NAME_PART)* ;

// Includes any suffix, so that Literals can report 5m as one invalid number.
NUMBER        : ([0-9]+ '.'? [0-9]* | '.' [0-9]+) ('e' [+-] [0-9])? ALPHANUMERIC* ;
STRING        : OPEN_SINGLE_QUOTE '\'' | OPEN_DOUBLE_QUOTE '"' ;

EQUAL           : '=' | '==' ;
NOT_EQUAL       : '<>' | '!=' ;
NULL_SAFE_EQUAL : '<=>' ;
INEQUALITY      : [<>] '='? ;
PLUS            : '+' ;
MINUS           : '-' ;
STAR            : '*' ;
SLASH           : '/' ;
PERCENT         : '%' ;
CONCAT          : '||' ;
COMMA           : ',' ;
LEFT_PAREN      : '(' ;
RIGHT_PAREN     : ')' ;

WHITESPACE      : [\t-\r\u001C-\u001F\p{Z}]+ -> skip ;

// ExpressionLexer reports each of these tokens as an error.

COMMENT_START     : '--' | '/*' ;
UNCLOSED_QUOTE    : ((OPEN_SINGLE_QUOTE | OPEN_DOUBLE_QUOTE) '\\'? | OPEN_BACKTICK) EOF ;
INCOMPLETE_NAME   : (NAME_PART '.')+ ;
INVALID_CHARACTER : . ;

fragment OPEN_SINGLE_QUOTE : '\'' (~['\\] | '\\' . | '\'\'')* ;
fragment OPEN_DOUBLE_QUOTE : '"' (~["\\] | '\\' . | '""')* ;
fragment OPEN_BACKTICK     : '`' (~'`' | '``')* ;
fragment NAME_PART         : WORD | OPEN_BACKTICK '`' ;

// Predicates replace \p{L}, \p{M} and \p{N}, whose thousand ranges would be loaded at every start.
fragment WORD         : LETTER (ALPHANUMERIC | NON_ASCII {isMark()}?)* ;
fragment LETTER       : [a-z_] | NON_ASCII {Character.isLetter(_input.LA(-1))}? ;
fragment ALPHANUMERIC : [a-z0-9_] | NON_ASCII {isLetterOrNumber()}? ;
fragment NON_ASCII options { caseInsensitive = false; } : ~[\u0000-\u007F] ;
