/* As much of JSON as assay's requests need. They are well formed, and their strings that matter
   have no escapes. */

#ifndef ASSAY_JSON_H
#define ASSAY_JSON_H

/* It is C, though C++ includes it too. NOLINTBEGIN(modernize-*) */

#include <stdlib.h>
#include <string.h>

typedef struct assay_json {
  /* Its name in the object that holds it, or NULL. */
  const char* key;
  /* A string's content, or where any other value starts. */
  const char* text;
  struct assay_json* first;
  struct assay_json* next;
} assay_json;

/* Ends the string in place. */
static inline const char* assay_json_string(char** at) {
  const char* start = ++*at;
  while (**at != '"') *at += **at == '\\' ? 2 : 1;
  *(*at)++ = '\0';
  return start;
}

static inline assay_json* assay_json_parse(char** at) {
  assay_json* node = (assay_json*)calloc(1, sizeof *node);
  const char opener = **at;
  node->text = *at;
  if (opener == '"') {
    node->text = assay_json_string(at);
  } else if (opener == '{' || opener == '[') {
    assay_json** last = &node->first;
    for (++*at; *(*at += strspn(*at, ", ")) != '}' && **at != ']'; last = &(*last)->next) {
      const char* key = opener == '{' ? assay_json_string(at) : NULL;
      *at += strspn(*at, ": ");
      *last = assay_json_parse(at);
      (*last)->key = key;
    }
    ++*at;
  } else {
    *at += strcspn(*at, ",]}");
  }
  return node;
}

static inline void assay_json_free(assay_json* node) {
  while (node != NULL) {
    assay_json* next = node->next;
    assay_json_free(node->first);
    free(node);
    node = next;
  }
}

/* NULL if the object is NULL or has no such member. */
static inline const assay_json* assay_json_member(const assay_json* object, const char* key) {
  const assay_json* member = object == NULL ? NULL : object->first;
  while (member != NULL && (member->key == NULL || strcmp(member->key, key) != 0))
    member = member->next;
  return member;
}

static inline long long assay_json_integer(const assay_json* number) {
  return strtoll(number->text, NULL, 10);
}

/* NOLINTEND(modernize-*) */

#endif
