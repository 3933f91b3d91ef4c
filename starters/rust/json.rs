//! As much of JSON as assay's requests need. They are well formed, and their strings that matter
//! have no escapes.

pub struct Json<'a> {
    /// Its name in the object that holds it.
    pub key: &'a str,
    /// A string's content, or the text of a number, a flag or null.
    pub text: &'a str,
    pub items: Vec<Json<'a>>,
}

fn take<'a>(rest: &mut &'a str, length: usize) -> &'a str {
    let (taken, left) = rest.split_at(length);
    *rest = left;
    taken
}

fn string<'a>(rest: &mut &'a str) -> &'a str {
    let mut end = 1;
    while rest.as_bytes()[end] != b'"' {
        end += if rest.as_bytes()[end] == b'\\' { 2 } else { 1 };
    }
    &take(rest, end + 1)[1..end]
}

impl<'a> Json<'a> {
    pub fn parse(rest: &mut &'a str) -> Json<'a> {
        let mut node = Json { key: "", text: "", items: Vec::new() };
        if rest.starts_with('"') {
            node.text = string(rest);
        } else if rest.starts_with(['{', '[']) {
            let is_object = take(rest, 1) == "{";
            while !rest.starts_with(['}', ']']) {
                let key = if is_object { string(rest) } else { "" };
                *rest = rest.trim_start_matches([':', ' ']);
                node.items.push(Json { key, ..Json::parse(rest) });
                *rest = rest.trim_start_matches([',', ' ']);
            }
            take(rest, 1);
        } else {
            node.text = take(rest, rest.find([',', ']', '}']).unwrap_or(rest.len()));
        }
        node
    }

    pub fn find(&self, key: &str) -> Option<&Json<'a>> {
        self.items.iter().find(|item| item.key == key)
    }

    pub fn at(&self, key: &str) -> &Json<'a> {
        self.find(key).expect(key)
    }
}
